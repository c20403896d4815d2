#!/usr/bin/env python3
"""The learners' accounts. Each password is made here, printed once, and stored only as a hash."""

import argparse
import fcntl
import json
import os
import re
import secrets
import sys
import time
from pathlib import Path

import docker
import requests
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

FILE = Path("accounts.json")  # name to hash, in the Hub's working folder
TOKEN_FILE = Path("accounts.token")  # for the Hub's API; its config makes a new one at each start
HUB_API = "http://127.0.0.1:8081/hub/api"
LOGOUT_TIMEOUT = 120
# A name becomes part of an address, and of a container's and a volume's name.
NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that look alike on paper
HASHER = PasswordHasher()
NOBODY = HASHER.hash(secrets.token_hex())  # so that an unknown name takes as long to refuse


def read() -> dict[str, str]:
    return dict(json.loads(FILE.read_bytes())) if FILE.exists() else {}


def verify(name: str, password: str) -> bool:
    try:
        return bool(HASHER.verify(read().get(name, NOBODY), password))
    except VerificationError:
        return False


def volume_of(name: str) -> str:
    return f"{os.environ['CLASS_NAME']}-user-{name}"


def add(listing: str, keep_work: bool) -> None:
    # JupyterHub lowers the name that is typed at its login.
    names = [line.strip().lower() for line in listing.splitlines() if line.strip()]
    if not names:
        sys.exit("No names were given. Send them on standard input, one per line.")
    if bad := [name for name in names if not NAME.fullmatch(name)]:
        sys.exit(
            f"Nobody was added. Not a valid name: {', '.join(map(repr, bad))}. A name has up to 40 "
            "characters from a-z, 0-9, '.', '_' and '-', and starts with a letter or a digit."
        )
    if twice := sorted({name for name in names if names.count(name) > 1}):
        sys.exit(f"Nobody was added, because the list repeats {', '.join(twice)}.")
    known = read()
    new = [name for name in names if name not in known]
    if not keep_work and (used := _with_work(new)):
        sys.exit(
            f"Nobody was added, because earlier work is stored for {', '.join(used)}.\n"
            "For the same people, run `accounts add --keep-work`. For others, choose other names, "
            f"or delete that work: docker volume rm {' '.join(map(volume_of, used))}"
        )
    if kept := [name for name in names if name in known]:
        print(
            f"These accounts already exist, and keep their passwords: {', '.join(kept)}",
            file=sys.stderr,
        )
    _issue(new)


def reset(name: str) -> None:
    _require(name)
    _issue([name])
    _log_out(name)
    print(
        f"{name} is logged out everywhere. The new password opens the same work as before, so "
        f"for another person run `accounts remove {name}` and add the name again.",
        file=sys.stderr,
    )


def remove(name: str) -> None:
    _require(name)
    # Locked first and deleted last, so that a logout which fails can be tried again.
    _write(read() | {name: NOBODY})
    _log_out(name)
    _write({other: hashed for other, hashed in read().items() if other != name})
    print(f"Removed {name}. Their work stays in the volume {volume_of(name)}.", file=sys.stderr)


def _require(name: str) -> None:
    if name not in read():
        sys.exit(f"There is no account named {name!r}.")


def _with_work(names: list[str]) -> list[str]:
    volumes = {volume.name for volume in docker.from_env().volumes.list()}
    return [name for name in names if volume_of(name) in volumes]


def _log_out(name: str) -> None:
    """Stop the learner's server and make the Hub forget them. Their volume stays.

    The Hub's cookies and tokens all belong to its record of the user, which the next login makes
    anew. The server must stop too: it caches logins, and never checks an open terminal again.
    """
    hub = requests.Session()
    hub.trust_env = False
    hub.headers["Authorization"] = f"token {TOKEN_FILE.read_text()}"
    deadline = time.monotonic() + LOGOUT_TIMEOUT
    try:
        while time.monotonic() < deadline:
            hub.delete(f"{HUB_API}/users/{name}/server", timeout=60)
            # This is refused until the server has stopped.
            if hub.delete(f"{HUB_API}/users/{name}", timeout=60).status_code in (204, 404):
                return
            time.sleep(1)
    except requests.RequestException:
        pass
    sys.exit(
        f"The old password no longer works, but the Hub did not log {name} out. "
        "Read `docker compose logs hub`, then run this command again."
    )


def _issue(names: list[str]) -> None:
    passwords = {name: _password() for name in names}
    _write(read() | {name: HASHER.hash(password) for name, password in passwords.items()})
    for name, password in passwords.items():
        print(f"{name},{password}")


def _write(hashes: dict[str, str]) -> None:
    draft = FILE.with_suffix(".draft")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(hashes, indent=2))
    draft.replace(FILE)


def _password() -> str:
    return "-".join("".join(secrets.choice(LETTERS) for _ in range(4)) for _ in range(4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    adding = commands.add_parser("add", help="read names, one per line, and print name,password")
    adding.add_argument("--keep-work", action="store_true", help="reuse a name's earlier work")
    commands.add_parser("reset", help="log a learner out, with a new password").add_argument("name")
    commands.add_parser("remove", help="delete an account, and keep its work").add_argument("name")
    args = parser.parse_args()
    with FILE.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if args.command == "add":
            add(sys.stdin.buffer.read().decode("utf-8-sig", errors="replace"), args.keep_work)
        elif args.command == "reset":
            reset(args.name.lower())
        else:
            remove(args.name.lower())


if __name__ == "__main__":
    main()
