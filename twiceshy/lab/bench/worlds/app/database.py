"""A connection to SQLite or PostgreSQL. Importing psycopg would cost each instance twenty times its whole start."""

import _socket
import _sqlite3

Rows = list[tuple[object, ...]]


class DatabaseError(Exception):
    """In the database's own words."""


class Connection:
    """The address is an SQLite file, or a PostgreSQL socket and a database as `SOCKET#NAME`."""

    def __init__(self, address: str) -> None:
        path, _, name = address.rpartition("#")
        self.notices: list[str] = []
        self._file = None
        if address.endswith(".db"):
            self._file = _sqlite3.connect(address, timeout=0.2, isolation_level=None, check_same_thread=False)
            self._file.execute("PRAGMA synchronous = OFF")
            return
        self._socket = _socket.socket(_socket.AF_UNIX)
        self._socket.connect(path)
        self._exchange(b"", b"\0\3\0\0user\0postgres\0database\0" + name.encode() + b"\0\0")

    def query(self, sql: str) -> Rows:
        if not self._file:
            return self._exchange(b"Q", sql.encode() + b"\0")
        try:
            return self._file.execute(sql).fetchall()
        except self._file.Error as error:
            raise DatabaseError(f"sqlite3.{type(error).__name__}: {error}") from None

    def count(self, rows: str) -> int:
        return int(str(self.query(f"SELECT count(*) FROM {rows}")[0][0]))

    def close(self) -> None:
        (self._file or self._socket).close()

    def _exchange(self, kind: bytes, body: bytes) -> Rows:
        """PostgreSQL's simple query protocol: send one message, and read until the server is ready or gone."""
        self._socket.sendall(kind + (len(body) + 4).to_bytes(4) + body)
        rows = []
        error = ""
        while head := self._socket.recv(5, _socket.MSG_WAITALL):
            kind = head[:1]
            size = int.from_bytes(head[1:]) - 4
            body = self._socket.recv(size, _socket.MSG_WAITALL) if size else b""
            if kind == b"D":
                rows.append(_row(body))
            elif kind == b"N":
                self.notices.append(_report(body))
            elif kind == b"E":
                error = _report(body)
            elif kind == b"Z":
                break
        if error or not head:
            raise DatabaseError(error or "server closed the connection unexpectedly")
        return rows


def _row(body: bytes) -> tuple[object, ...]:
    values = []
    at = 2
    while at < len(body):
        size = int.from_bytes(body[at : at + 4], signed=True)
        values.append(None if size < 0 else body[at + 4 : at + 4 + size].decode())
        at += 4 + max(size, 0)
    return tuple(values)


def _report(body: bytes) -> str:
    """As psql prints it."""
    fields = {field[:1]: field[1:] for field in body.decode().split("\0")}
    labels = {"M": fields["S"], "D": "DETAIL", "H": "HINT"}
    return "\n".join(f"{label}:  {fields[key]}" for key, label in labels.items() if key in fields)
