"""`python -m lab.server.inbox --port N --store FILE`, with the secret in LAB_INBOX_SECRET."""

import argparse
import os
import signal
import socket
import sqlite3
import sys
from pathlib import Path

from lab.server.inbox.store import Store, advice
from lab.server.inbox.transport import serve
from lab.server.inbox.web import create_app


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lab.server.inbox", description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, required=True, help="0 picks a free port")
    parser.add_argument("--store", type=Path, required=True, help="the file that keeps messages")
    args = parser.parse_args()
    secret = os.environ.get("LAB_INBOX_SECRET")
    if not secret:
        parser.error("set LAB_INBOX_SECRET: without a secret, anyone could read the inbox")

    # As process 1 of a container, a program with no handler ignores SIGTERM. uvicorn calls this
    # handler after it has shut down.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))
    try:
        store = Store(args.store)
    except (OSError, sqlite3.Error) as error:
        sys.exit(f"The inbox cannot use {args.store}: {error}. {advice(error)}")
    try:
        listener = socket.create_server((args.host, args.port))
    except (OSError, OverflowError) as error:
        sys.exit(f"The inbox cannot listen on {args.host}:{args.port}: {error}")
    print(f"The inbox listens on http://{args.host}:{listener.getsockname()[1]}", flush=True)
    serve(create_app(store, secret), listener)


if __name__ == "__main__":
    main()
