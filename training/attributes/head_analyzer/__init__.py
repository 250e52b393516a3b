"""Training of the head analyzer."""
