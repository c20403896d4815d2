"""Has Python's sockets ask the rules.

An audit hook could do it too, but Python would call that at every import, `open` and `id`, and
it never sees which addresses a name has.
"""

from __future__ import annotations

import errno
import functools
import socket
import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

from . import rules

MAIL_CLIENTS = ("smtplib", "aiosmtplib")


def guard() -> None:
    _guard_look_up("getaddrinfo", lambda answer: [entry[4][0] for entry in answer])
    _guard_look_up("gethostbyname", lambda answer: [answer])
    _guard_look_up("gethostbyname_ex", lambda answer: answer[2])
    for name in ("connect", "connect_ex", "sendto", "sendmsg"):
        _guard_method(name)


def _guard_look_up(name: str, addresses_in: Callable[[Any], Iterable[str]]) -> None:
    """The look-up itself would leave this machine, and may take long to fail."""
    look_up = getattr(socket, name)

    @functools.wraps(look_up)
    def guarded(host: Any, *args: Any, **options: Any) -> Any:
        rules.check(host, is_mail=_is_for_mail())
        answer = look_up(host, *args, **options)
        rules.resolved(host, addresses_in(answer))
        return answer

    setattr(socket, name, guarded)


def _guard_method(name: str) -> None:
    method = getattr(socket.socket, name)

    @functools.wraps(method)
    def guarded(self: socket.socket, *args: Any) -> Any:
        # Each takes the address last. Only `sendmsg` may have none.
        if self.family in (socket.AF_INET, socket.AF_INET6) and args:
            address = args[-1]
            if isinstance(address, tuple) and (name != "sendmsg" or len(args) == 4):
                try:
                    rules.check(*address[:2])
                except rules.HostRefused as refusal:
                    if self.type != socket.SOCK_DGRAM:
                        raise
                    # Code that sends metrics, or only asks for its own address, expects this.
                    raise OSError(errno.ENETUNREACH, str(refusal)) from None
        return method(self, *args)

    setattr(socket.socket, name, guarded)


def _is_for_mail() -> bool:
    """A relay may listen on any port, so the port alone does not tell."""
    frame: FrameType | None = sys._getframe()
    while frame and not str(frame.f_globals.get("__name__")).startswith(MAIL_CLIENTS):
        frame = frame.f_back
    return frame is not None
