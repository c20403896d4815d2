"""The API of the shop's made-up supplier. It shares the inbox's server, and stores nothing.

GET /supplier/prices?day=2022-10-02   what each item costs an account on that day

A request logs in by HTTP Basic authentication, with an account's name and its token.
"""

import base64
import hmac
import random
from datetime import date

from starlette.requests import Request

from lab.server.inbox.payload import Json, Rejected

PRICES_PATH = "/supplier/prices"
LOWEST_PRICES = {"bagel": 2, "beans": 9, "cake": 3, "coffee": 1, "tea": 1}


def answer(request: Request, secret: str) -> Json:
    account = _account(request.headers.get("Authorization", ""), secret)
    if request.scope["path"] != PRICES_PATH:
        raise Rejected(404, "not_found", f"The supplier has only {PRICES_PATH}.")
    if request.method != "GET":
        raise Rejected(405, "method_not_allowed", "Ask for prices with GET.")
    try:
        day = date.fromisoformat(request.query_params.get("day", ""))
    except ValueError:
        raise Rejected(400, "invalid_day", "Name the day, as in ?day=2022-10-02.") from None
    dice = random.Random(f"{account} {day}")
    return {item: lowest + dice.randint(0, 3) for item, lowest in LOWEST_PRICES.items()}


def _account(authorization: str, secret: str) -> str:
    try:
        login = base64.b64decode(authorization.removeprefix("Basic "), validate=True).decode()
    except ValueError:
        login = ""
    account, _, token = login.partition(":")
    # Made from the workspace's secret, which it does not reveal. `lab.course.shop` does the same.
    right = hmac.new(secret.encode(), f"supplier {account}".encode(), "sha256").hexdigest()[:24]
    if not hmac.compare_digest(token.encode(), right.encode()):
        raise Rejected(401, "invalid_token", "Log in with an account and its token.")
    return account
