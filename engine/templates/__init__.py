"""Placement of an aged face in the hair, neck and clothes of another portrait."""
