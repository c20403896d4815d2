"""The messages, in a SQLite file, so that a crash in mid-write loses nothing already accepted."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any

PAGE_CHARACTERS = 1_000_000
# What the web page gets at a time. Airflow's API server has to draw these, so they are few.
LATEST_MESSAGES, LATEST_CHARACTERS = 50, 200_000
COLUMNS = "id, received_at, channel, payload, sender"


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
            CREATE INDEX IF NOT EXISTS message_channel ON message (channel);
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
        rows = self._db.execute(
            f"SELECT {COLUMNS} FROM message WHERE id > ? AND received_at >= ? ORDER BY id",
            (after, since),
        )
        messages, more = _take(rows, PAGE_CHARACTERS)
        return {"messages": messages, "more": more}

    def latest(self, channel: int, after: int, before: int) -> dict[str, object]:
        """The newest messages between two ids, oldest first, with a summary of the whole inbox.

        A channel's id is that of its first message. For `channel` and `before`, 0 means any.
        """
        conditions = ["id > :after"]
        if before:
            conditions.append("id < :before")
        if channel:
            conditions.append("channel = (SELECT channel FROM message WHERE id = :channel)")
        rows = self._db.execute(
            f"SELECT {COLUMNS} FROM message WHERE {' AND '.join(conditions)} ORDER BY id DESC",
            {"channel": channel, "after": after, "before": before},
        )
        messages, more = _take(rows, LATEST_CHARACTERS, LATEST_MESSAGES)
        channels = self._db.execute(
            "SELECT channel, min(id), max(id), count(*) FROM message GROUP BY channel"
            " ORDER BY channel"
        ).fetchall()
        first = self._db.execute("SELECT id, received_at FROM message ORDER BY id LIMIT 1")
        return {
            "messages": messages[::-1],
            "more": more,
            "channels": [{"name": name, "id": id_, "count": n} for name, id_, _, n in channels],
            "last_id": max((last_id for _, _, last_id, _ in channels), default=0),
            # Messages are only deleted all at once. The time tells a new file's ids from the old.
            "generation": "".join(f"{id_} {received_at}" for id_, received_at in first),
        }

    def clear(self) -> None:
        self._db.execute("DELETE FROM message")


def _take(
    rows: sqlite3.Cursor, max_characters: int, max_messages: int | None = None
) -> tuple[list[dict[str, Any]], bool]:
    """Messages until a limit is reached, and whether any were left."""
    messages: list[dict[str, Any]] = []
    size = 0
    with closing(rows):
        for id_, received_at, channel, payload, sender in rows:
            if size >= max_characters or len(messages) == max_messages:
                return messages, True
            message = {"id": id_, "received_at": received_at, "channel": channel}
            messages.append(message | {"payload": json.loads(payload), "sender": sender})
            size += len(payload) + 100  # the rest of a row, roughly
    return messages, False
