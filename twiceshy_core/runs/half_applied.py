"""What, in the output of a team's own failed command, shows work that was committed or ran outside a transaction.

The supervisor imports this, so it imports only the standard library.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

PHRASES = (
    "Dirty database version",  # golang-migrate
    "Please restore backups and roll back database",  # Flyway, where it could not roll back
    "Detected failed migration to version",
    "contains a failed migration",
    "migrate found failed migrations",  # Prisma
    "New migrations cannot be applied before the error is recovered from",
    "is partially applied",  # sqlx
    "last one partially",  # Atlas
    "An error has occurred, all later migrations canceled",  # Rails, which says "this and all" if it rolled back
    "non-transactional changed tables couldn't be rolled back",  # MySQL
)
"""Tools' own verdicts. They count as if each step had them in its `stop_on`."""

_CONCURRENT = re.compile(
    r"(?i)\b(?:(?:create(?:\s+unique)?|drop)\s+index|reindex(?:\s+\w+)?)\s+concurrently\b"
    r"|\bconcurrently=True|algorithm(?:: |=>| => ):concurrently"
)
_NEVER_BEGAN = re.compile(
    r"cannot (?:run|be executed) inside a transaction|connection to server .* failed|could not connect to server"
    r"|ERROR: +(?:syntax error|permission denied|must be owner|.* does not exist)"
)
_PSQL_ERROR = re.compile(r"^psql:(.+?):(\d+): (?:ERROR|FATAL):", re.MULTILINE)
_SIGNS = {
    "with an invalid index left behind": (
        # Not "cannot cluster on invalid index" or "index ... is not valid", which refuse to begin.
        r"(?i)\bindex \S+ (?:(?:is|was|remains|left|marked|as|now|still) )+invalid\b"
        r"|(?<! on )(?<! use )\binvalid index(?:es)?:? (?!to |of |in |for )[\"\w]"
        r"|\b(?:left|leaves|leaving|found|\d) (?:behind )?(?:an )?invalid index"
    ),
    "after a COMMIT": (
        r"(?m)^(?![+\s]|.*(?:STATEMENT|LINE \d+|failed|ERROR):)(?:[^;\n]*(?:[]):]|Engine) +)?COMMIT;?[ \t]*$"
        r"""|^-- (?:execute\(["'](?i:commit)|commit_db_transaction)"""
    ),
    "in a migration that ran outside a transaction": (
        # Alembic says what it assumes before it knows whether there is anything to run.
        r"(?i)assume non-transactional DDL(?s:.*)Running upgrade|(?<!assume )\bnon-?(?:transactional|atomic)\b"
        r"|\b(?:half|partially)[ -]applied\b"
    ),
    "in a migration that golang-migrate now marks as dirty": r"error: migration failed.* in line \d+: ",
    "after earlier statements, which MySQL commits one by one": (
        r"(?m)^ERROR \d+ \(\w+\) at line (?!1\b)\d+|^Query OK, [1-9]\d* rows? affected"
    ),
}
_CHANGE = re.compile(r"(?:UPDATE|DELETE|MERGE|COPY|INSERT 0) [1-9]\d*|(?:ALTER|CREATE|DROP|TRUNCATE) (?:TABLE|INDEX)")
_ONE_TRANSACTION = re.compile(r"\bpsql\b.* (?:-[a-zA-Z]*1|--single-transaction)\b")
_SKIPPED = re.compile(r'relation ("[^"\n]+") already exists, skipping')


def sign(step: str, argv: Sequence[str], folder: Path, output: str) -> str | None:
    """Words that go on from "exited with code 1, ", or None if the command may be run again."""
    command = " ".join(argv)
    # A deploy may show an application's logs, and one that is not undone keeps users waiting. So only errors count.
    is_deploy = step == "deploy"
    statements = (*_failed_statements(command, folder, output), "" if is_deploy else output)
    if any(map(_CONCURRENT.search, statements)) and not _NEVER_BEGAN.search(output):
        return "in or after a concurrent index build, which leaves an invalid index when it fails"
    if is_deploy:
        return None
    if found := next((words for words, pattern in _SIGNS.items() if re.search(pattern, output)), None):
        return found
    if not _ONE_TRANSACTION.search(command) and (tag := _autocommitted(output)):
        return f"after {tag}, with no transaction to be seen"
    return None


def skipped_index(output: str, failed_output: str | None) -> str | None:
    """An index that psql's IF NOT EXISTS passed over, which the failed run before it did not find there."""
    if failed_output is None or _NEVER_BEGAN.search(failed_output) or "CREATE INDEX" not in output.splitlines():
        return None
    if not re.search(r"\b(?:ERROR|FATAL): |server closed the connection", failed_output):
        return None
    return next((name for name in _SKIPPED.findall(output) if name not in _SKIPPED.findall(failed_output)), None)


def _failed_statements(command: str, folder: Path, output: str) -> Iterator[str]:
    """psql does not repeat the statement that failed. It is in the command line, or at a line that the error names."""
    yield from re.findall(r"(?:\[SQL|STATEMENT): (.*)", output)
    if re.search(r"(?m)^(?:ERROR|FATAL): ", output):
        yield command
    for name, number in _PSQL_ERROR.findall(output)[:20]:
        with suppress(OSError, ValueError):
            if (path := folder / name).is_file():
                with path.open(errors="replace") as file:
                    lines = file.read(1 << 20).splitlines()[: int(number)]
                yield re.sub(r"--.*", "", "\n".join(lines)).rstrip("; \n").rpartition(";")[2]


def _autocommitted(output: str) -> str | None:
    """The first of psql's tags for a change that no BEGIN covers."""
    in_transaction = False
    skips = ", skipping" in output
    for line in output.splitlines():
        may_be_skipped = line.startswith(("CREATE", "DROP")) and skips
        if line in ("BEGIN", "START TRANSACTION", "ROLLBACK"):
            in_transaction = line != "ROLLBACK"
        elif _CHANGE.fullmatch(line) and not (in_transaction or may_be_skipped):
            return line
    return None
