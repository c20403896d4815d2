import html
import re
import sys
from dataclasses import astuple
from datetime import UTC, datetime
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.course.layout import workspace_at
from lab.display.mrkdwn import _picture, emojize, parse
from lab.display.slack_message import Message
from lab.server.inbox.payload import checked

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=50)
WHEN = datetime(2022, 10, 2, tzinfo=UTC)


def message(**payload):
    """Only what the inbox accepts can reach a view."""
    return Message("alerts", checked(payload), WHEN)


def mrkdwn(text, **more):
    return {"type": "mrkdwn", "text": text, **more}


def plain(text):
    return {"type": "plain_text", "text": text}


class Page(HTMLParser):
    def __init__(self, view):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(view._repr_html_())
        self.links = [value for name, value in self.attributes if name == "href"]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("text", "styled"),
    [
        ("*a* _b_ ~c~", {"a": {"bold"}, "b": {"italic"}, "c": {"strike"}}),
        ("*_both_*", {"both": {"bold", "italic"}}),
        ("_failed_job_", {"failed_job": {"italic"}}),
        ("*<https://example.com/a*b|log>*", {"log": {"bold"}}),
        ("run_this_first and success_job", {}),
        ("2 * 3 * 4, a*b*c", {}),
        ("*two\nlines*", {}),
        ("`*code*` ```_block_```", {}),
    ],
)
def test_styles(text, styled):
    spans = [span for paragraph in parse(text) for span in paragraph.spans]
    assert {span.text: span.styles for span in spans if span.styles} == styled


@pytest.mark.parametrize(
    ("text", "reads"),
    [
        (":red_circle: :+1::skin-tone-2: :no_such: `:fire:`", "🔴 👍🏻 :no_such: :fire:"),
        (":large_green_circle: :large_blue_circle: :large_fire:", "🟢 🔵 :large_fire:"),
        ("at 10:30:00 or 1:100:2", "at 10:30:00 or 1:100:2"),
        ("&lt;b&gt; &amp;lt; &quot;", "<b> &lt; &quot;"),
        ("a\r\n> b\r\n&gt; c\r\nd", "a\n> b\n> c\nd"),
        ("<https://example.com:8080/run/1|the log>", "the log"),
        ("Log: http://localhost:8080/run/1", "Log: [link to localhost]"),
        ("<#C1|ops> <!subteam^S1|@oncall>", "#ops @oncall"),
        ("<!date^1664668800^{date_short_pretty} {time}|x>", "Oct 2nd, 2022 00:00 UTC"),
        ("<!date^1664668800^{ago}|a while ago>", "a while ago"),
    ],
)
def test_how_text_reads(text, reads):
    assert message(text=text).layout.plain() == reads


def test_emoji_are_the_same_where_airflow_lacks_the_emoji_package(monkeypatch):
    text = ":red_circle: :warning: :heavy_check_mark: :rotating_light: :+1::skin-tone-2: :no_such:"
    with_package = emojize(text)
    monkeypatch.setitem(sys.modules, "emoji", None)
    monkeypatch.setattr("lab.display.mrkdwn._picture", _picture.__wrapped__)
    assert emojize(text) == with_package


HERE = "Notifies @here (the channel's active members)."
ONLY_TEXT = "Only text, not a mention: {}. Write <@MEMBER_ID> or <!here>."


@pytest.mark.parametrize(
    ("payload", "notes"),
    [
        ({"text": "<@U1> <@U2> <@U1>"}, ["Notifies @U1, @U2."]),
        ({"text": "<!here>"}, [HERE]),
        ({"text": "```<!here>```"}, [HERE]),
        ({"text": "&lt;!here&gt; ops@example.com"}, []),
        ({"text": "@oncall, <@admin>"}, [ONLY_TEXT.format("@oncall, @admin")]),
        ({"text": "@here"}, [ONLY_TEXT.format("@here")]),
        ({"text": "@here", "link_names": True}, [HERE]),
        ({"blocks": [{"type": "section", "text": mrkdwn("@here")}]}, [HERE]),
        (
            {"blocks": [{"type": "section", "text": mrkdwn("@here", verbatim=True)}]},
            [ONLY_TEXT.format("@here")],
        ),
        ({"blocks": [{"type": "section", "text": plain("<!here>")}]}, []),
    ],
)
def test_who_is_notified(payload, notes):
    assert list(message(**payload).layout.notes) == notes


def test_only_web_and_mail_addresses_become_links():
    text = (
        "<javascript:alert(1)|a> <data:text/html,x|b> <//example.com|c> <mailto:ops@example.com|d>"
        " <https://example.com/?a=1&amp;b=2|e> (http://example.com/a_b_c)."
    )
    assert Page(message(text=text)).links == [
        "mailto:ops@example.com",
        "https://example.com/?a=1&b=2",
        "http://example.com/a_b_c",
    ]


def everywhere(text):
    """A payload with the text in every place that the view reads."""
    button = {"type": "button", "text": plain(text[:75]), "url": text}
    image = {"type": "image", "image_url": "https://example.com/x.png", "alt_text": text}
    items = [{"type": "text", "text": text}, {"type": "link", "url": text}]
    rich = {"type": "rich_text_section", "elements": items}
    keys = ("pretext", "title", "title_link", "text", "footer", "color")
    return {
        "text": "only for the notification",
        "blocks": [
            {"type": "header", "text": plain(text[:150])},
            {"type": "section", "text": mrkdwn(text), "fields": [plain(text)], "accessory": image},
            {"type": "divider"},
            {"type": "context", "elements": [mrkdwn(text), image]},
            {"type": "actions", "elements": [button, {"type": "datepicker"}]},
            {"type": "rich_text", "elements": [{"type": "rich_text_list", "elements": [rich]}]},
        ],
        "attachments": [dict.fromkeys(keys, text) | {"fields": [{"title": text, "value": text}]}],
    }


def test_blocks_and_attachments():
    view = message(**everywhere("x"))
    assert view.layout.plain().splitlines() == [
        *("x", "x", "x", "[image: x]", "---", "x [image: x]"),
        *("[x] [datepicker: not drawn here]", "• xx", "x"),
        *["| x"] * 5,
    ]
    assert Page(view).text.count("x") == view.layout.plain().count("x")
    assert "example.com" not in view._repr_html_()


def test_cards_and_containers_show_their_words():
    button = {"type": "button", "text": plain("Log"), "url": "https://example.com/log"}
    card = {"type": "card", "title": plain("load"), "body": mrkdwn("<@U1>"), "actions": [button]}
    section = {"type": "section", "text": mrkdwn("*3* failed")}
    container = {"type": "container", "title": plain("Today"), "child_blocks": [section]}
    view = message(blocks=[{"type": "carousel", "elements": [card]}, container])
    assert view.layout.plain() == "| load\n| @U1\n| [Log]\n| Today\n| 3 failed"
    assert view.layout.notes == ("Notifies @U1.",)
    assert Page(view).links == ["https://example.com/log"]


def test_a_view_hides_the_labs_secrets_wherever_they_are(tmp_path):
    workspace = workspace_at(tmp_path)
    for secret in astuple(workspace.remember().secrets):
        cut_inside_it = {"text": "x " * 3995 + secret}
        for payload in (everywhere(secret), {"text": f"<http://a/{secret}|b>"}, cut_inside_it):
            view = Message("alerts", payload, WHEN, workspace.masker())
            assert secret[:8] not in str(view) + view._repr_html_()
            assert "Slack would have shown it" in str(view)
        assert view.text.endswith(secret)


def test_a_button_is_a_link():
    button = {"type": "button", "text": plain("Log"), "url": "https://example.com/log"}
    view = message(blocks=[{"type": "actions", "elements": [button]}])
    assert Page(view).links == ["https://example.com/log"]


PIECES = [
    *"<>&\"'*_~`|^:@\n 가a",
    *("```", "&lt;", "&amp;", "<script>", "<img src=x onerror=y>", "</div>", '" onclick="x'),
    *("javascript:x", "https://example.com/", "<https://example.com/", "<!date^1^", ";url(x)"),
]
markup = st.lists(st.sampled_from(PIECES), min_size=1, max_size=15).map("".join)


def assert_harmless(view):
    page = Page(view)
    assert page.tags <= {"div", "span", "a", "b", "pre"}
    assert {name for name, _ in page.attributes} <= {"style", "class", "href", "target"}
    assert all(re.match("https?://|mailto:", link, re.IGNORECASE) for link in page.links)
    assert not any("url(" in value for name, value in page.attributes if name == "style")


@seeded
@given(markup)
def test_no_text_becomes_html(text):
    assert_harmless(message(text=text))
    assert_harmless(message(**everywhere(text)))


@seeded
@given(markup.map(lambda text: "[" + text.replace("`", "") + "]"))
def test_escaped_text_in_a_code_block_reads_as_written(text):
    view = message(text=f"```{html.escape(text, quote=False)}```")
    assert view.layout.plain() == text
    assert text in Page(view).text


KEYS = ["type", "text", "elements", "style", "url", "fields", "title", "value", "color", "name"]
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | markup | st.sampled_from(["emoji", "user"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)


@seeded
@given(st.dictionaries(st.sampled_from(KEYS), anything, max_size=4))
def test_whatever_the_inbox_leaves_unchecked_can_be_shown(odd):
    rich = {"type": "rich_text", "elements": [{"type": "rich_text_quote", "elements": [odd]}]}
    assert_harmless(message(blocks=[rich, odd | {"type": "video"}], attachments=[odd]))


def test_a_long_message_is_cut_in_the_view_alone():
    view = message(text="x" * 30_000 + " the end <@U1>")
    assert len(str(view)) < 8300
    assert "left out" in str(view)
    assert "Notifies @U1" in str(view)
    assert "the end @U1" in view
