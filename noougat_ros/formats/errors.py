"""What is raised when a file is at fault. The message is for the user: where, what, and what to change."""


class InputError(ValueError):
    """An input that cannot be read, or could be read in more than one way."""


class OutputError(ValueError):
    """An output that cannot be written without harm."""
