class CommandFailed(Exception):
    """A command prints these lines and exits 1."""

    def __init__(self, *lines: object) -> None:
        super().__init__("\n".join(map(str, lines)))
