"""The base class of errors that are shown to the user without a traceback."""


class UserError(Exception):
    """Invalid input. The message names the parameter, its value and the remedy."""
