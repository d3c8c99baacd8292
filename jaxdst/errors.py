"""The errors that a user's input can cause."""


class JaxdstError(ValueError):
    """Bad input. The message is one line that names the place and the cause."""


class ActSyntaxError(JaxdstError):
    """A text that is not a list of dialog acts."""


class SchemaWarning(UserWarning):
    """A schema narrows a slot in a way that trackers do not apply."""
