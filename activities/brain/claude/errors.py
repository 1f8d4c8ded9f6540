"""Why Claude gave no answer."""


class ClaudeError(Exception):
    def __init__(self, why: str, *, passes: bool = False, wait: int = 0, needs_mending: bool = False) -> None:
        super().__init__(why)
        self.passes = passes
        """The same call may work in a moment."""
        self.wait = wait
        """Seconds that the API asked for."""
        self.needs_mending = needs_mending
        """Every run will meet it until a person acts."""
