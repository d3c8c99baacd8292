"""The errors that a user's input can cause."""


class JaxdstError(ValueError):
    """Bad input. The message is one line that names the place and the cause."""


class ActSyntaxError(JaxdstError):
    """A text that is not a list of dialog acts."""
