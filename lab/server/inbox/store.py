"""The messages, in a SQLite file, so that a crash in mid-write loses nothing already accepted."""

import json
import sqlite3
import time
from pathlib import Path

PAGE_CHARACTERS = 1_000_000


def advice(error: OSError | sqlite3.Error) -> str:
    """The next step. Only a file that is beyond use is worth giving up its messages for."""
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return "Move it away to start a new one."
    return "Check that the disk has free space, and try again. The stored messages are safe."


class Store:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        self._db = sqlite3.connect(path, isolation_level=None)
        # AUTOINCREMENT never reuses an id, so a reader's place stays right after a clear.
        self._db.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS message (
                id INTEGER PRIMARY KEY AUTOINCREMENT,
                received_at REAL NOT NULL,
                channel TEXT NOT NULL,
                payload TEXT NOT NULL
            );
        """)
        if "sender" not in [column[1] for column in self._db.execute("PRAGMA table_info(message)")]:
            self._db.execute("ALTER TABLE message ADD COLUMN sender TEXT NOT NULL DEFAULT ''")

    def add(self, channel: str, payload: dict[str, object], sender: str) -> None:
        self._db.execute(
            "INSERT INTO message (received_at, channel, payload, sender) VALUES (?, ?, ?, ?)",
            (time.time(), channel, json.dumps(payload, ensure_ascii=False), sender),
        )

    def page(self, after: int, since: float) -> dict[str, object]:
        """The next messages, oldest first. Pages keep the server small however full it is."""
        messages: list[dict[str, object]] = []
        size = 0
        rows = self._db.execute(
            "SELECT id, received_at, channel, payload, sender FROM message"
            " WHERE id > ? AND received_at >= ? ORDER BY id",
            (after, since),
        )
        for id_, received_at, channel, payload, sender in rows:
            message = {"id": id_, "received_at": received_at, "channel": channel}
            messages.append(message | {"payload": json.loads(payload), "sender": sender})
            size += len(payload) + 100  # the rest of a row, roughly
            if size >= PAGE_CHARACTERS:
                break
        rows.close()
        return {"messages": messages, "more": size >= PAGE_CHARACTERS}

    def clear(self) -> None:
        self._db.execute("DELETE FROM message")
