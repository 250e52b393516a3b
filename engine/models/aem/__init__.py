"""AEM: an autoencoder whose latent is aged by a convolutional GRU."""
