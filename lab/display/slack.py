"""A Slack payload, laid out as parts that a template can draw.

The inbox checks little inside attachments and rich text, so no value's type is taken on trust.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from lab.display.mrkdwn import Paragraph, Span, emojize, literal, parse, safe_url

Json = dict[str, Any]

MAX_CHARACTERS = 8000
MAX_NAMES = 10
OVERRIDES = ("channel", "username", "icon_emoji", "icon_url")
BAR_COLOURS = {"good": "#2eb886", "warning": "#daa038", "danger": "#a30200"}
BROADCASTS = {
    "@here": "@here (the channel's active members)",
    "@channel": "@channel (all the channel's members)",
    "@everyone": "@everyone (the whole workspace)",
}


@dataclass(frozen=True)
class Part:
    """Text, or a row or column of other parts."""

    kind: Literal[
        "text", "header", "divider", "image", "button", "other",
        "stack", "beside", "fields", "context", "actions", "attachment",
    ]  # fmt: skip
    paragraphs: tuple[Paragraph, ...] = ()
    parts: tuple["Part", ...] = ()
    url: str = ""
    colour: str = ""

    def spans(self) -> Iterator[Span]:
        for paragraph in self.paragraphs:
            yield from paragraph.spans
        for part in self.parts:
            yield from part.spans()

    def __str__(self) -> str:
        pieces = filter(None, map(str, (*self.paragraphs, *self.parts)))
        text = (" " if self.kind in ("context", "actions") else "\n").join(pieces)
        if self.kind == "attachment":
            return "| " + text.replace("\n", "\n| ")
        forms = {"divider": "---", "image": "[image: {}]", "button": "[{}]", "other": "[{}]"}
        return forms.get(self.kind, "{}").format(text)


@dataclass(frozen=True)
class Layout:
    sender: str
    body: Part  # what the view shows, which is cut when the message is long
    notes: tuple[str, ...]
    searchable: tuple[str, ...]

    def plain(self) -> str:
        return str(self.body)

    def holds(self, text: str) -> bool:
        return any(text in candidate for candidate in self.searchable)


def lay_out(payload: Json) -> Layout:
    source = _string(payload, "text")
    if payload.get("mrkdwn") is False:
        text = Part("text", literal(source))
    else:
        text = Part("text", parse(source, bare_mentions=bool(payload.get("link_names"))))
    # Beside blocks, `text` is only the words of the notification.
    parts = [*map(_block, _objects(payload, "blocks"))] or [text]
    for attachment in _objects(payload, "attachments"):
        parts.extend(_attachment(attachment))
    whole = Part("stack", parts=tuple(parts))

    via_api = "bot_id" in payload  # the inbox adds it to what chat.postMessage sent
    notes = list(_mention_notes(list(whole.spans())))
    if payload.get("thread_ts"):
        notes.append("A reply in a thread.")
    if not via_api and (ignored := [key for key in OVERRIDES if payload.get(key) is not None]):
        notes.append(f"Ignored {', '.join(ignored)}: a webhook's channel, name and icon are fixed.")
    body, room = _cut(whole, MAX_CHARACTERS)
    if room < 0:
        notes.append("The rest of this long message is left out. Its .payload has all of it.")
    sent = _strings([payload.get("blocks"), payload.get("attachments")])
    sender = (via_api and _string(payload, "username")[:80]) or "Airflow"
    return Layout(sender, body, tuple(notes), (str(whole), str(text), *sent))


def _mention_notes(spans: list[Span]) -> Iterator[str]:
    def listed(kind: str) -> str:
        names = list(dict.fromkeys(f"{span.text:.80}" for span in spans if span.kind == kind))
        if kind == "mention":
            names = [BROADCASTS.get(name, name) for name in names]
        more = f" and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else ""
        return ", ".join(names[:MAX_NAMES]) + more

    if mentioned := listed("mention"):
        yield f"Notifies {mentioned}."
    if named := listed("name"):
        yield f"Only text, not a mention: {named}. Write <@MEMBER_ID> or <!here>."


def _cut(part: Part, room: int) -> tuple[Part, int]:
    """The part as far as it fits, and the room left, which is negative if something was cut."""
    paragraphs, parts = [], []
    for paragraph in part.paragraphs:
        spans = []
        for span in paragraph.spans:
            if room >= 0:
                spans.append(replace(span, text=span.text[:room]))
                room -= len(span.text)
        if spans:
            paragraphs.append(replace(paragraph, spans=tuple(spans)))
    for child in part.parts:
        if room >= 0:
            child, room = _cut(child, room)
            parts.append(child)
    return replace(part, paragraphs=tuple(paragraphs), parts=tuple(parts)), room


def _block(block: Json) -> Part:
    match kind := _string(block, "type"):
        case "header":
            return replace(_element(block["text"]), kind="header")
        case "section":
            text = [_element(block["text"])] if block.get("text") else []
            fields = Part("fields", parts=tuple(map(_element, _objects(block, "fields"))))
            main = Part("stack", parts=(*text, fields) if fields.parts else tuple(text))
            if block.get("accessory"):
                return Part("beside", parts=(main, _element(block["accessory"])))
            return main
        case "context" | "actions":
            elements = tuple(map(_element, _objects(block, "elements")))
            return Part("context" if kind == "context" else "actions", parts=elements)
        case "card" | "container":
            texts = (block.get(key) for key in ("title", "subtitle", "body", "subtext"))
            parts = [
                *(_element(text) for text in texts if isinstance(text, dict)),
                *map(_block, _objects(block, "child_blocks")),
                Part("actions", parts=tuple(map(_element, _objects(block, "actions")))),
            ]
            return Part("attachment", parts=tuple(filter(str, parts)))
        case "carousel":
            return Part("stack", parts=tuple(map(_block, _objects(block, "elements"))))
        case "divider":
            return Part("divider")
        case "markdown":
            return Part("text", literal(_string(block, "text")))
        case "rich_text":
            pieces = _objects(block, "elements")
            return Part("text", tuple(line for piece in pieces for line in _rich_text(piece)))
    return _element(block)


def _element(element: Json) -> Part:
    text = _string(element, "text")
    match kind := _string(element, "type"):
        case "mrkdwn":
            return Part("text", parse(text, bare_mentions=not element.get("verbatim")))
        case "plain_text":
            return Part("text", literal(text, emoji=element.get("emoji") is not False))
        case "image":
            return Part("image", literal(_string(element, "alt_text")))
        case "button" if isinstance(element.get("text"), dict):
            colour = {"primary": "#007a5a", "danger": "#cf222e"}.get(_string(element, "style"), "")
            label = _element(element["text"]).paragraphs
            return Part("button", label, url=safe_url(_string(element, "url")), colour=colour)
    return Part("other", literal(f"{kind}: not drawn here"))


def _rich_text(part: Json) -> Iterator[Paragraph]:
    def spans(holder: Json) -> tuple[Span, ...]:
        return tuple(map(_rich_span, _objects(holder, "elements")))

    match part.get("type"):
        case "rich_text_list":
            for number, item in enumerate(_objects(part, "elements"), start=1):
                bullet = f"{number}. " if part.get("style") == "ordered" else "• "
                yield Paragraph((Span(bullet), *spans(item)))
        case "rich_text_quote":
            yield Paragraph(spans(part), "quote")
        case "rich_text_preformatted":
            yield Paragraph(spans(part), "pre")
        case _:
            yield Paragraph(spans(part))


def _rich_span(item: Json) -> Span:
    style = item.get("style")
    styles = frozenset(name for name in style if style[name]) if isinstance(style, dict) else None
    text, url = _string(item, "text") or _string(item, "fallback"), _string(item, "url")
    match item.get("type"):
        case "user" | "usergroup" | "broadcast":
            who = "".join(_string(item, key) for key in ("user_id", "usergroup_id", "range"))
            return Span(f"@{who}", "mention")
        case "channel":
            return Span(f"#{_string(item, 'channel_id')}", "channel")
        case "emoji":
            return Span(emojize(f":{_string(item, 'name')}:"))
    styles = styles or frozenset()
    return Span(text or url, "code" if "code" in styles else "text", safe_url(url), styles)


def _attachment(attachment: Json) -> Iterator[Part]:
    def label(source: Json, key: str, link: str = "") -> Part:
        words = "".join(map(str, literal(_string(source, key))))
        span = Span(words, url=safe_url(_string(source, link)), styles=frozenset({"bold"}))
        return Part("text", (Paragraph((span,)),) if words else ())

    def text(source: Json, key: str) -> Part:
        return Part("text", parse(_string(source, key)))

    fields = [
        Part("stack", parts=(label(field, "title"), text(field, "value")))
        for field in _objects(attachment, "fields")
    ]
    parts = [
        *map(_block, _objects(attachment, "blocks")),
        label(attachment, "author_name", "author_link"),
        label(attachment, "title", "title_link"),
        text(attachment, "text"),
        Part("fields", parts=tuple(fields)),
        Part("image", literal("attached")) if attachment.get("image_url") else Part("text"),
        Part("context", parts=(text(attachment, "footer"),)),
    ]
    colour = _string(attachment, "color")
    digits = re.fullmatch(r"#?([0-9a-fA-F]{6}|[0-9a-fA-F]{3})", colour)
    if _string(attachment, "pretext"):
        yield text(attachment, "pretext")
    yield Part(
        "attachment",
        parts=tuple(filter(str, parts)) or (text(attachment, "fallback"),),
        colour=f"#{digits[1]}" if digits else BAR_COLOURS.get(colour, ""),
    )


def _string(source: Json, key: str) -> str:
    value = source.get(key)
    return str(value) if isinstance(value, str | int | float) else ""


def _objects(source: Json, key: str) -> list[Json]:
    value = source.get(key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _strings(value: object) -> Iterator[str]:
    """The words and links in some JSON as they were sent, without Block Kit's own vocabulary."""
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in ("type", "style", "color")]
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
