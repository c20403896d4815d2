"""The shop that the course's pipelines serve: made-up daily orders, and a SQLite database."""

import os
import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypedDict

# A folder that every task can reach, wherever it runs. At work this would be a bucket.
DATA_DIR = Path(os.environ.get("SHOP_DATA_DIR", "/tmp/shop"))

PRICES = {"coffee": 4, "tea": 3, "bagel": 5, "cake": 7, "beans": 18}


class Order(TypedDict):
    day: str
    item: str
    amount: int


def fetch_orders(day: str) -> list[Order]:
    """The orders of a day such as "2022-10-02". The same day always gives the same orders."""
    dice = random.Random(day)
    items = dice.choices(list(PRICES), k=dice.randint(3, 7))
    return [Order(day=day, item=item, amount=PRICES[item] * dice.randint(1, 4)) for item in items]


@contextmanager
def database() -> Iterator[sqlite3.Connection]:
    """One transaction: all of it is saved when the block ends, or none of it on an error."""
    DATA_DIR.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(DATA_DIR / "shop.db", timeout=30)) as connection, connection:
        connection.execute("BEGIN IMMEDIATE")  # tasks that run side by side take turns
        yield connection
