"""Slack's markup, read into spans of text. Templates turn spans into HTML and escape them."""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

EVERYBODY = ("here", "channel", "everyone")
STYLES = {"*": "bold", "_": "italic", "~": "strike"}

_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_SAFE_URL = re.compile(r"(?:https?://|mailto:)[^\s\x00-\x1f]+", re.IGNORECASE | re.ASCII)
_EMOJI = re.compile(r"(?<![0-9])(:[a-z0-9_+-]{1,60}:)(?::skin-tone-([2-6]):)?")
_LARGE_SHAPE = re.compile(r":large_(?=[a-z]+_(?:circle|square):)")
_QUOTE = re.compile(r"(?:>|&gt;) ?")
# Markers mean nothing inside these.
_ATOM = re.compile(
    r"`(?P<code>[^`\n]+)`"
    r"|<(?P<angle>[^<>\n]+)>"
    r"|(?<![\w/])(?P<url>https?://[^\s<>`]*[^\s<>`.,;:!?)\]'\"*_~])"
    r"|(?<![^\s(*_~])@(?P<name>[^\W_](?:[\w.-]*[^\W_])?)"
    rf"|{_EMOJI.pattern}"
)
# The body holds no marker that could open another pair, so a line of unclosed ones stays linear.
# No possessive `++` here: on Python 3.11.2, which Debian 12 has, it would never match.
_STYLED = re.compile(
    r"(?<![^\W_])(?P<mark>[*_~])(?=\S)"
    r"(?P<body>(?:(?!(?P=mark)).|(?<=[^\W_])(?P=mark)(?=[^\W_]))+)"
    r"(?<=\S)(?P=mark)(?![^\W_])"
)
_DATE_FORMATS = {
    "date_num": "%Y-%m-%d",
    "date_slash": "%d/%m/%Y",
    "date": "%B {day}, %Y",
    "date_short": "%b {day}, %Y",
    "date_long": "%A, %B {day}, %Y",
    "time": "%H:%M UTC",
    "time_secs": "%H:%M:%S UTC",
}


@dataclass(frozen=True)
class Span:
    """A run of text. A "mention" notifies someone; a "name" only looks as if it would."""

    text: str
    kind: Literal["text", "code", "mention", "name", "channel"] = "text"
    url: str = ""
    styles: frozenset[str] = frozenset()

    def __str__(self) -> str:
        # A link with no label shows its address, whose port and run id differ from run to run.
        host = re.match(r"https?://([^/:?#]+)", self.text) if self.text == self.url else None
        return f"[link to {host[1]}]" if host else self.text


@dataclass(frozen=True)
class Paragraph:
    spans: tuple[Span, ...]
    kind: Literal["text", "quote", "pre"] = "text"

    def __str__(self) -> str:
        text = "".join(map(str, self.spans))
        return "> " + text.replace("\n", "\n> ") if self.kind == "quote" else text


def parse(text: str, *, bare_mentions: bool = False) -> tuple[Paragraph, ...]:
    """Read mrkdwn. With `bare_mentions`, a plain @here notifies as <!here> does."""
    paragraphs = []
    pieces = re.split(r"```(.+?)```", text.replace("\r\n", "\n"), flags=re.DOTALL)
    for index, piece in enumerate(pieces):
        if index % 2:
            paragraphs.append(Paragraph(tuple(_code(piece.strip("\n"))), "pre"))
        elif piece.strip():
            paragraphs.extend(_prose(piece.strip("\n"), bare_mentions))
    return tuple(paragraphs)


def literal(text: str, *, emoji: bool = True) -> tuple[Paragraph, ...]:
    """Read text that has no markup."""
    text = unescape(text)
    return (Paragraph((Span(emojize(text) if emoji else text),)),) if text else ()


def unescape(text: str) -> str:
    """Slack knows three entities and no others."""
    return re.sub("&(?:amp|lt|gt);", lambda match: _ENTITIES[match[0]], text)


def safe_url(url: str) -> str:
    """The URL if it is safe to link to, else nothing."""
    return url if _SAFE_URL.fullmatch(url) else ""


def emojize(text: str) -> str:
    return _EMOJI.sub(_emoji, text)


def _emoji(match: re.Match[str]) -> str:
    # Slack calls a coloured shape "large", as in :large_green_circle:, where the tables do not.
    picture = _picture(match[1]) or _picture(_LARGE_SHAPE.sub(":", match[1]))
    if not picture:
        return match[0]
    return picture.rstrip("\ufe0f") + chr(0x1F3F9 + int(match[2])) if match[2] else picture


@functools.lru_cache(maxsize=1024)
def _picture(code: str) -> str:
    """The emoji for a :code:, or nothing. The imports are here since `import lab` must be quick."""
    try:
        import emoji

        picture = emoji.emojize(code, language="alias")
    except (ImportError, KeyError, TypeError):
        # The inbox's page is drawn among Airflow's packages, where `emoji` may be absent or too
        # old to know "alias". Airflow itself needs rich, whose table lacks only the newest emoji.
        from rich.emoji import Emoji

        picture = Emoji.replace(code)
        if len(picture) == 1 and ord(picture) < 0x10000:
            picture += "\ufe0f"  # in colour, and not as a letter
    return "" if picture == code else picture


def _prose(text: str, bare_mentions: bool) -> Iterator[Paragraph]:
    spans: list[Span] = []
    quoted = False
    for number, line in enumerate(text.split("\n")):
        quote = _QUOTE.match(line)
        if number and bool(quote) != quoted:
            yield Paragraph(tuple(spans), "quote" if quoted else "text")
            spans = []
        elif number:
            spans.append(Span("\n"))
        quoted = bool(quote)
        line = line[quote.end() :] if quote else line
        masked = _ATOM.sub(lambda atom: "\0" * len(atom[0]), line)
        spans.extend(_styled(line, masked, frozenset(), bare_mentions))
    yield Paragraph(tuple(spans), "quote" if quoted else "text")


def _styled(line: str, masked: str, styles: frozenset[str], bare_mentions: bool) -> Iterator[Span]:
    """Markers are found in `masked`, a copy of the line with links and code blanked out."""
    done = 0
    for pair in _STYLED.finditer(masked):
        yield from _with(styles, _atoms(line[done : pair.start()], bare_mentions))
        body = line[pair.start("body") : pair.end("body")]
        yield from _styled(body, pair["body"], styles | {STYLES[pair["mark"]]}, bare_mentions)
        done = pair.end()
    yield from _with(styles, _atoms(line[done:], bare_mentions))


def _with(styles: frozenset[str], spans: Iterable[Span]) -> Iterator[Span]:
    return (replace(span, styles=styles) for span in spans if span.text)


def _atoms(text: str, bare_mentions: bool) -> Iterator[Span]:
    done = 0
    for atom in _ATOM.finditer(text):
        yield Span(unescape(text[done : atom.start()]))
        done = atom.end()
        if atom["code"]:
            yield from _code(atom["code"])
        elif atom["angle"]:
            yield _angle(atom["angle"])
        elif atom["url"]:
            yield Span(unescape(atom["url"]), url=safe_url(unescape(atom["url"])))
        elif atom["name"]:
            yield Span(
                atom[0], "mention" if bare_mentions and atom["name"] in EVERYBODY else "name"
            )
        else:
            yield Span(emojize(atom[0]))
    yield Span(unescape(text[done:]))


def _code(text: str) -> Iterator[Span]:
    """Backticks switch styles off, but not <...>: only escaping does that."""
    for index, piece in enumerate(re.split(r"<([^<>\n]+)>", text)):
        span = _angle(piece) if index % 2 else Span(unescape(piece))
        if span.text:
            yield replace(span, kind="code") if span.kind == "text" else span


def _angle(inside: str) -> Span:
    target, _, label = map(unescape, inside.partition("|"))
    if re.fullmatch(r"@[UW][A-Z0-9]+", target):
        return Span(target, "mention")
    if target.startswith("@"):
        return Span(target, "name")
    if re.fullmatch(r"#[CG][A-Z0-9]+", target):
        return Span(f"#{label}" if label else target, "channel")
    if target.startswith("!") and target[1:] in EVERYBODY:
        return Span(f"@{target[1:]}", "mention")
    if group := re.fullmatch(r"!subteam\^([A-Z0-9]+)", target):
        return Span(f"@{label.removeprefix('@') or group[1]}", "mention")
    if date := re.fullmatch(r"!date\^([0-9]{1,11})\^([^^]+)(?:\^(.+))?", target):
        words = _date(int(date[1]), date[2]) or label or date[2]
        return Span(words, url=safe_url(date[3] or ""))
    if safe_url(target):
        return Span(emojize(label) or target, url=target)
    return Span(f"<{unescape(inside)}>")


def _date(seconds: int, pattern: str) -> str:
    """The date in UTC, or nothing if the pattern has a token that cannot be filled.

    Slack uses the reader's zone and words such as "yesterday". A view must not change with
    either, so the pretty forms are spelt out and {ago} gives way to the fallback text.
    """
    moment = datetime.fromtimestamp(seconds, UTC)
    suffix = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
    day = f"{moment.day}{suffix.get(moment.day, 'th')}"
    pieces = re.split(r"\{(\w+)\}", pattern)
    for index in range(1, len(pieces), 2):
        form = _DATE_FORMATS.get(pieces[index].removesuffix("_pretty"))
        if form is None:
            return ""
        pieces[index] = moment.strftime(form.format(day=day))
    return "".join(pieces)
