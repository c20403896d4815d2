"""Keeps a repository's code from other machines until the user names them.

Python's sockets ask the rules before each look-up and connection. Other programs, and libraries
in C, get a proxy that asks the same rules. It guards against accidents, not against hostile code.

A task may start any Python, so this package needs only the standard library, of 3.8 or later.
"""

from __future__ import annotations

import os

from . import libraries, programs, rules, sockets

_installed = False


def install() -> None:
    """Close the gate in this process and its forks. In the course it does nothing."""
    global _installed
    if rules.VARIABLE in os.environ and not _installed:
        _installed = True
        sockets.guard()
        programs.guard()
        libraries.guard()
