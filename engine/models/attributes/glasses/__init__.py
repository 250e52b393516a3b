"""The layer that adds or removes glasses."""
