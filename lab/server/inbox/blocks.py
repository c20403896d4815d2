"""Block Kit's shapes and size limits. Each rule says whether a piece of JSON fits."""

from collections.abc import Callable
from typing import Any

Rule = Callable[[Any], bool]


def _string(longest: int) -> Rule:
    return lambda value: isinstance(value, str) and 0 < len(value) <= longest


def _one_of(*words: str) -> Rule:
    return lambda value: value in words


def _optional(rule: Rule) -> Rule:
    return lambda value: value is None or rule(value)


def _list(rule: Rule, most: int | None = None, least: int = 1) -> Rule:
    return lambda value: (
        isinstance(value, list)
        and least <= len(value) <= (most or len(value))
        and all(map(rule, value))
    )


def _object(**rules: Rule) -> Rule:
    return lambda value: (
        isinstance(value, dict) and all(rule(value.get(key)) for key, rule in rules.items())
    )


def _by_type(rules: dict[str, Rule]) -> Rule:
    known = _object(type=_one_of(*rules))
    return lambda value: known(value) and rules[value["type"]](value)


def _text(longest: int) -> Rule:
    return _object(type=_one_of("mrkdwn", "plain_text"), text=_string(longest))


def _plain_text(longest: int) -> Rule:
    return _object(type=_one_of("plain_text"), text=_string(longest))


def _image(value: Any) -> bool:
    has_source = _object(image_url=_string(3000))(value) or _object(slack_file=_object())(value)
    return has_source and _object(alt_text=_string(2000), title=_optional(_plain_text(2000)))(value)


def _section(value: Any) -> bool:
    return bool(value.get("text") or value.get("fields")) and _object(
        text=_optional(_text(3000)),
        fields=_optional(_list(_text(2000), 10, least=0)),
        accessory=_optional(_by_type(_CONTROLS | {"image": _image})),
    )(value)


_SELECTS = ("static", "external", "users", "conversations", "channels")
_OTHER_CONTROLS = [
    *(f"{many}{kind}_select" for many in ("", "multi_") for kind in _SELECTS),
    *("checkboxes", "datepicker", "datetimepicker", "overflow", "radio_buttons", "timepicker"),
    "workflow_button",
]
_CONTROLS = dict.fromkeys(_OTHER_CONTROLS, _object()) | {
    "button": _object(
        text=_plain_text(75),
        url=_optional(_string(3000)),
        value=_optional(_string(2000)),
        action_id=_optional(_string(255)),
        style=_optional(_one_of("primary", "danger")),
    )
}
_CONTEXT_ITEM = _by_type({"image": _image, "mrkdwn": _text(3000), "plain_text": _text(3000)})
_RICH_PART = _object(
    type=_one_of(*(f"rich_text_{kind}" for kind in ("section", "list", "quote", "preformatted"))),
    elements=_list(_object(), least=0),
)
_BLOCK = _by_type(
    {
        "actions": _object(elements=_list(_by_type(_CONTROLS), 25)),
        "context": _object(elements=_list(_CONTEXT_ITEM, 10)),
        "divider": _object(),
        "header": _object(text=_plain_text(150)),
        "image": _image,
        "markdown": _object(text=_string(12_000)),
        "rich_text": _object(elements=_list(_RICH_PART)),
        "section": _section,
        # Slack knows these too. The inbox takes them unchecked, and its view only names them.
        **dict.fromkeys(("file", "input", "table", "video"), _object()),
    }
)


def valid_blocks(blocks: Any) -> bool:
    if not _list(_BLOCK, 50, least=0)(blocks):
        return False
    ids = [block["block_id"] for block in blocks if block.get("block_id") is not None]
    return all(map(_string(255), ids)) and len(set(ids)) == len(ids)
