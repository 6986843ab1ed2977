"""The one exception that the package raises on purpose."""


class Error(Exception):
    """A job could not be done. The message is one line that names the cause and the cure."""
