"""What Slack accepts in a message, and the error code that it answers with when it does not."""

import json
from typing import Any
from urllib.parse import parse_qs

from lab.server.inbox.blocks import valid_blocks

Json = dict[str, Any]

FORM = "application/x-www-form-urlencoded"
MAX_TEXT_LENGTH = 40_000
MAX_ATTACHMENTS = 100
MAX_DEPTH = 32  # the inbox's own limit: what it stores must be safe to walk by recursion


class Rejected(Exception):
    """The `status` is a webhook's. `detail` is the inbox's own help with an unclear `code`."""

    def __init__(self, status: int, code: str, detail: str = "") -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.status = status
        self.code = code
        self.detail = detail


def from_webhook(body: bytes, content_type: str) -> Json:
    """The message in a webhook's post. Raises Rejected."""
    # `curl -d '{...}'` calls its JSON a form, so the content type alone does not decide.
    form = parse_qs(body.decode(errors="replace")) if content_type == FORM else {}
    message = checked(load(form.get("payload", [body])[0], dict, "invalid_payload"))
    for holder in (message, *(message.get("attachments") or [])):
        if any(block["type"] == "markdown" for block in holder.get("blocks") or []):
            # Slack's own tracker has it: github.com/slackapi/slack-github-action/issues/440
            raise Rejected(
                500,
                "unsupported_block",
                "Slack's webhooks fail on a markdown block. "
                "Use a section with mrkdwn text, or chat.postMessage.",
            )
    return message


def load(text: bytes | str, expected: type, code: str) -> Any:
    """JSON of the expected type that is safe to store and show. Raises Rejected with the code."""
    try:
        value = json.loads(text)
        if isinstance(value, expected) and not _too_deep(value, MAX_DEPTH):
            # JSON can spell half of a surrogate pair, which neither SQLite nor a notebook can hold.
            again = json.dumps(value, ensure_ascii=False, allow_nan=False)
            return json.loads(again.encode(errors="replace"))
    except (ValueError, RecursionError):
        pass
    raise Rejected(400, code)


def checked(message: Json) -> Json:
    """The message as Slack would keep it. Raises Rejected."""
    text, blocks, attachments = (message.get(key) for key in ("text", "blocks", "attachments"))
    if not isinstance(text, str | None):
        raise Rejected(400, "invalid_payload")
    if blocks is not None and not valid_blocks(blocks):
        raise Rejected(400, "invalid_blocks")
    if attachments is not None:
        if not isinstance(attachments, list) or not all(map(_valid_attachment, attachments)):
            raise Rejected(400, "invalid_attachments")
        if len(attachments) > MAX_ATTACHMENTS:
            raise Rejected(400, "too_many_attachments")
    if not (text or blocks or attachments):
        raise Rejected(400, "no_text")
    return message | {"text": text[:MAX_TEXT_LENGTH]} if text else message


def _too_deep(value: object, levels: int) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return False
    return levels == 0 or any(_too_deep(item, levels - 1) for item in value)


def _valid_attachment(attachment: object) -> bool:
    return isinstance(attachment, dict) and valid_blocks(attachment.get("blocks") or [])
