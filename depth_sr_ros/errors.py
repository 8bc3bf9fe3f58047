"""The error that users can fix."""


class InputError(ValueError):
    """A frame, file or setting cannot be used. The message is one line that names the cause."""
