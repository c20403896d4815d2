"""A failure callback that tells Slack what failed, when, why, and where the log is.

    from functools import partial
    from slack_alerts import notify_failure

    default_args = {"on_failure_callback": partial(notify_failure, members=["U012AB3CD"])}

It works as a DAG's own `on_failure_callback` too.
"""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

if TYPE_CHECKING:
    from airflow.sdk import Context

# Slack advises under 4,000 characters a message. This leaves room for the other lines.
MAX_ERROR_LENGTH = 2000


def notify_failure(
    context: Context,
    *,
    conn_id: str = "slack_connection",
    members: Sequence[str] = (),
    channel: str | None = None,
    timezone: str = "Asia/Seoul",
) -> None:
    """Post the alert to the webhook whose URL is the password of the connection `conn_id`.

    `members` are Slack member IDs, not names. Only legacy webhooks obey `channel`: an app's
    webhook has one fixed channel, so use another connection to reach another channel.
    """
    # Imported here because Airflow parses DAG files all day, and only a failure needs these.
    from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
    from airflow.sdk.log import redact
    from slack_sdk.http_retry import ConnectionErrorRetryHandler, RateLimitErrorRetryHandler

    hook = SlackWebhookHook(
        slack_webhook_conn_id=conn_id,
        # When many tasks fail at once, Slack answers 429. Wait as long as it asks, and try again.
        retry_handlers=[
            ConnectionErrorRetryHandler(),
            RateLimitErrorRetryHandler(max_retry_count=3),
        ],
    )
    # Airflow hides passwords in logs only. An exception reaches a callback with them still in it.
    text = failure_text(context, mask=redact, members=members, timezone=timezone)
    hook.send(text=text, channel=channel)


def failure_text(
    context: Context,
    *,
    mask: Callable[[str], object],
    members: Sequence[str] = (),
    timezone: str = "Asia/Seoul",
) -> str:
    """The alert in Slack's markup, with secrets hidden by `mask`. It sends nothing."""
    if isinstance(members, str):  # one ID without a list would be read letter by letter
        members = [members]
    mentions = " ".join(f"<@{escape(member)}>" for member in members) or "<!here>"
    # Only a DAG's callback gets a reason. It gets no exception, and at times no task or run.
    is_of_dag = "reason" in context
    error = context["reason"] if is_of_dag else context.get("exception")
    ti, dag_run = context.get("ti"), context.get("dag_run")

    lines = [
        f":red_circle: *{'DAG run' if is_of_dag else 'Task'} failed* {mentions}",
        f"*DAG:* `{escape(context['dag'].dag_id)}`",
    ]
    if ti:
        lines.append(f"*Task:* `{escape(ti.task_id)}`")
    if dag_run:
        # A run that was triggered by hand or by an asset may have no logical date.
        when = dag_run.logical_date or dag_run.run_after
        lines.append(f"*Run time:* {in_two_zones(when, timezone)}")
    lines.append(f"```{error_text(error, mask)}```")
    if ti:
        lines.append(f"<{escape(ti.log_url)}|Open the log>")
    return "\n".join(lines)


def in_two_zones(when: datetime, timezone: str) -> str:
    # astimezone converts the time. replace(tzinfo=...) would only change its label.
    utc = f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    try:
        return f"{utc} ({when.astimezone(ZoneInfo(timezone)):%Y-%m-%d %H:%M} {timezone})"
    except (KeyError, ValueError, OSError):  # a misspelt zone must not cost you the alert
        return f"{utc} (unknown time zone {escape(timezone)})"


def error_text(error: BaseException | str | None, mask: Callable[[str], object]) -> str:
    if isinstance(error, BaseException):
        error = f"{type(error).__name__}: {error}"
    # Mask first: a password that has been escaped or cut would no longer be recognised.
    text = str(mask(error or "Airflow gave no error. See the log."))
    # A backtick could close the code block. Escape before cutting: escaping makes text longer.
    text = escape(text).replace("`", "'")
    if len(text) <= MAX_ERROR_LENGTH:
        return text
    return re.sub(r"&\w*$", "", text[: MAX_ERROR_LENGTH - 1]) + "…"  # leave no half of an &amp;


def escape(text: str) -> str:
    """Make &, < and > plain text. Otherwise an error that holds <!channel> pings everyone."""
    return html.escape(text, quote=False)
