"""The one error that users are expected to see."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the cause, then the cure."""
