"""The edit representation, and its application to a photo at any resolution."""
