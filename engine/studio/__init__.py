"""The mouth and the backdrop of a portrait."""
