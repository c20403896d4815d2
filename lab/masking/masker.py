"""Hides the secrets that this process knows of, and those that show by their shape."""

import html
import json
import re
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

from lab.masking.secrets import ORDINARY, SLACK_TOKEN

HIDDEN = "***"
WHOLE_WORD_BELOW = 10  # a shorter secret may also be a part of some ordinary word or number
SLACK_WEBHOOK_PATH = re.compile(r"(hooks\.slack(?:-gov)?\.com/\w+/)[\w/-]+")
URL_PASSWORD = re.compile(r'(://[^/\s:@"<>|]*:)([^/\s"<>|]+)(?=@)')
URL_TOKEN = re.compile(r"(?<=://)\w{20,}(?=@)")  # in the place of the user's name

_spellings: list[str] = []  # longest first, so that no part of one is left over
_files: dict[Path, tuple[Callable[[], Iterable[str]], int]] = {}  # its reader, and its size then


def add(secrets: Iterable[str]) -> None:
    """Hide these from now on, also as a URL, JSON, HTML or Python would escape them."""
    spellings = set(_spellings)
    for secret in secrets:
        spellings |= {secret, repr(secret)[1:-1], json.dumps(secret)[1:-1], html.escape(secret)}
        raw = secret.encode(errors="replace")
        spellings |= {quote(raw), quote(raw, safe=""), quote_plus(raw)}
    _spellings[:] = sorted(spellings, key=len, reverse=True)


def watch(file: Path, read: Callable[[], Iterable[str]]) -> None:
    """Also hide what `read` gives. It is asked again whenever another process adds to the file."""
    _files.setdefault(file, (read, 0))


def masker(also: Iterable[str] = ()) -> Callable[[str], str]:
    """`mask` for many strings, such as the lines of a log. It hides the secrets in `also` too."""
    _read_changed_files()
    spellings = [*also, *_spellings]

    def hide(text: str) -> str:
        for spelling in spellings:
            if spelling in text:
                text = _without(spelling, text)
        if "xox" in text or "xapp-" in text:
            text = SLACK_TOKEN.sub(HIDDEN, text)
        if "hooks.slack" in text:
            text = SLACK_WEBHOOK_PATH.sub(rf"\1{HIDDEN}", text)
        if "://" in text and "@" in text:
            text = URL_TOKEN.sub(HIDDEN, URL_PASSWORD.sub(_without_password, text))
        return text

    return hide


def mask(text: str) -> str:
    return masker()(text)


def mask_all(value: Any, hide: Callable[[str], str] = mask, skip: Container[str] = ()) -> Any:
    """A copy of JSON data with each string masked, except under the keys in `skip`."""
    if isinstance(value, dict):
        return {
            key: item if key in skip else mask_all(item, hide, skip) for key, item in value.items()
        }
    if isinstance(value, list):
        return [mask_all(item, hide, skip) for item in value]
    return hide(value) if isinstance(value, str) else value


def _without(spelling: str, text: str) -> str:
    if len(spelling) >= WHOLE_WORD_BELOW:
        return text.replace(spelling, HIDDEN)
    # A terminal's colour code, or an escape such as \n or %3D, also ends a word.
    start = r"(?:(?<![A-Za-z\d])|(?<=\dm)|(?<=\\[nrt])|(?<=%[\dA-F]{2}))"
    return re.sub(rf"{start}{re.escape(spelling)}(?![A-Za-z\d])", HIDDEN, text)


def _without_password(match: re.Match[str]) -> str:
    return match[0] if ORDINARY.fullmatch(match[2]) else match[1] + HIDDEN


def _read_changed_files() -> None:
    for file, (read, known_size) in list(_files.items()):
        try:
            if (size := file.stat().st_size) != known_size:
                _files[file] = read, size
                add(read())
        except OSError:  # its workspace has not started yet, or is gone
            _files.pop(file, None)
