"""One message of the Slack inbox, as a notebook and the inbox's page both show it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from lab.display.slack import Layout, lay_out
from lab.display.view import View
from lab.masking import mask_all


def channel_label(channel: str) -> str:
    """A channel's name as Slack shows it. A direct message's has its @ already."""
    return channel if "@" in channel else f"#{channel}"


@dataclass(frozen=True, repr=False)
class Message(View):
    """One post that the inbox accepted."""

    template = "slack_message"

    channel: str
    payload: dict[str, Any]
    received_at: datetime
    hide_secrets: Callable[[str], str] = field(default=str, compare=False)
    sender: str = ""  # "dag_id/run_id", if a task or its callback posted it through a Slack hook
    _page_url: str = field(default="", compare=False)

    @property
    def text(self) -> str:
        """The payload's `text` as it was sent, with its markup. It is empty if there was none."""
        return self.payload.get("text") or ""

    @property
    def destination(self) -> str:
        return self.hide_secrets(channel_label(self.channel))

    @cached_property
    def layout(self) -> Layout:
        # Secrets are hidden first, since markup or a cut could split one.
        layout = lay_out(shown := mask_all(self.payload, self.hide_secrets))
        if shown == self.payload:
            return layout
        note = "This view hides a secret as ***. Slack would have shown it."
        return replace(layout, notes=(*layout.notes, note))

    def __contains__(self, text: str) -> bool:
        """Whether the text is in the message, as it was sent or as it is displayed."""
        return text in self.text or self.layout.holds(text)

    def __str__(self) -> str:
        lines = [*self.layout.plain().splitlines(), *(f"({note})" for note in self.layout.notes)]
        return "\n".join([self.destination, *(f"  {line}".rstrip() for line in lines)])
