"""The inbox's page on a real inbox, served as the plugin serves it but with no Airflow or login."""

import contextlib
import socket
import sqlite3
import threading
import time
from json import dumps

import uvicorn
from fastapi import FastAPI

from lab import masking
from lab.server.plugin.slack_page.feed import Feed
from lab.server.plugin.slack_page.routes import create_router


@contextlib.contextmanager
def serving_page(server, port=0):
    feed = Feed(server.url, server.secret, lambda: masking.masker(also=[server.secret]))
    app = FastAPI()
    app.include_router(create_router(lambda: feed), prefix="/lab")
    web = uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none"))
    with socket.create_server(("127.0.0.1", port)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/lab/slack"
        thread = threading.Thread(target=web.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            web.should_exit = True
            thread.join()


def post_message(server, **message):
    """Through the Web API, which gives the message's `ts`."""
    reply = server.http.post(
        f"{server.url}/api/chat.postMessage", json={"token": server.secret} | message
    )
    return reply.json()["ts"]


def fill(server, texts, channel="alerts"):
    """Stores many messages at once, which would take seconds to post."""
    rows = [(time.time(), channel, dumps({"text": text})) for text in texts]
    with contextlib.closing(sqlite3.connect(server.store)) as db, db:
        db.executemany("INSERT INTO message (received_at, channel, payload) VALUES (?, ?, ?)", rows)
