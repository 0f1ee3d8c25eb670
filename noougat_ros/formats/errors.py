"""What is raised when a file is at fault. The message is for the user: where, what, and what to change."""


class InputError(ValueError):
    """An input that cannot be read, or could be read in more than one way."""


class OutputError(ValueError):
    """An output that cannot be written without harm."""


def printable(text: str) -> str:
    """Text for a terminal. Control characters, which a file may have put there, are shown escaped."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
