"""The shop's systems: the SQLite database that the course's DAGs write, and its supplier's API."""

import hmac
import json
import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from lab.course import shop_query
from lab.display.table import Table
from lab.errors import BadInput, LabFault
from lab.runtime import runtime_of
from lab.workspace import Workspace, storage
from lab.workspace.files import disk_errors


class SecretUri(str):
    """A URI with a password. It works as any string, but a cell's output does not show that."""

    def __repr__(self) -> str:
        return repr(re.sub(r":\w+@", ":***@", self))


def database_uri(workspace: Workspace) -> str:
    """A connection's URI for the shop's database, whose path is the one that tasks see."""
    [(path,)] = query(workspace, "SELECT file FROM pragma_database_list WHERE name = 'main'", ())
    # SqliteHook hands the path to SQLite as part of a URI, in which these three have a meaning.
    for_sqlite = re.sub(r"[%?#]", lambda mark: quote(mark[0]), str(path))
    return f"sqlite://{quote(for_sqlite, safe='')}"


def supplier_uri(workspace: Workspace, account: str) -> SecretUri:
    """A connection's URI for the supplier's API, with an account's token as its password."""
    if not (isinstance(account, str) and re.fullmatch(r"[\w-]{1,40}", account, re.ASCII)):
        raise BadInput(
            f"{account!r} is not a valid name for a supplier account.",
            next_step="Use up to 40 letters, digits, underscores and dashes.",
        )
    secret = workspace.state.secrets.inbox.encode()
    token = hmac.new(secret, f"supplier {account}".encode(), "sha256").hexdigest()[:24]
    return SecretUri(runtime_of(workspace).inbox_url.replace("://", f"://{account}:{token}@"))


def query(workspace: Workspace, sql: str, values: Sequence[object]) -> Table:
    """Runs where the tasks do, since SQLite's locks do not cross Docker Desktop's file sharing."""
    try:
        request = json.dumps([sql, values], default=shop_query.encode)
    except sqlite3.Error as error:
        raise BadInput(
            "SQLite cannot store one of those values.",
            evidence=str(error),
            next_step="Give a list of strings, numbers, bytes or None.",
        ) from None
    with disk_errors(workspace.data):
        workspace.data.mkdir(parents=True, exist_ok=True)
    program = Path(shop_query.__file__).read_text(encoding="utf-8")
    done = runtime_of(workspace).python(program, request, workspace.data)
    if done.returncode:
        raise LabFault(
            "The query could not be run.",
            evidence=done.stderr.strip().rpartition("\n")[2],
            next_step="Run `lab status`, then try again.",
        )
    answer = json.loads(done.stdout, object_hook=shop_query.decode)
    if "error" in answer:
        storage.require_room(workspace)
        raise BadInput(
            "SQLite could not answer that query.",
            evidence=answer["error"],
            next_step=f"Use one statement that takes under {shop_query.TIMEOUT} s. "
            '`af.sql("SELECT sql FROM sqlite_master")` shows the tables.',
        )
    if len(answer["rows"]) > shop_query.MAX_ROWS:
        raise BadInput(
            f"That query gives over {shop_query.MAX_ROWS:,} rows.", next_step="Add a LIMIT."
        )
    return Table(tuple(answer["headings"]), tuple(map(tuple, answer["rows"])))
