"""Reading a line in chunks gives what reading it whole gives, wherever the chunks end."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.rest import long_lines

SEEDED = settings(derandomize=True, deadline=None)
TEXT = st.text("\\\"'\n\x00u{}[],: a커🍰", max_size=20)
VALUE = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
SECRET = "the secret 0f9e8d"


def redact(text):
    return text.replace(SECRET, "***")


def chunks(values, size, *, ensure_ascii=False):
    line = json.dumps(values, ensure_ascii=ensure_ascii).encode() + b"\n"
    return [line[start : start + size] for start in range(0, len(line), size)]


@SEEDED
@given(VALUE, TEXT, st.integers(1, 30), st.booleans())
def test_chunks_may_end_anywhere(event, message, size, ensure_ascii):
    errors = [{"exc_type": "E", "exc_value": message, "frames": [{"lineno": 1}]}]
    values = {"other": {"event": "inner"}, "event": event, "error_detail": errors, "logger": "task"}
    line = chunks(values, size, ensure_ascii=ensure_ascii)
    assert "".join(long_lines.event(line, str)) == str(event)
    assert "".join(long_lines.error_message(line, str)) == message
    expected = values | {"other": "{'event': 'inner'}", "event": str(event)}
    assert long_lines.shorten(line, str) == expected


def test_a_long_string_in_a_list_reads_as_python_shows_it():
    event = ['it\'s "so"\n' * 2_000, None]
    assert "".join(long_lines.event(chunks({"event": event}, 999), str)) == str(event)


@pytest.mark.parametrize("shift", range(len(SECRET)))
def test_no_cut_shows_a_part_of_a_secret(shift):
    event = "-" * shift + SECRET * 3_000 + "-" * shift
    line = chunks({"event": event}, 7_001)
    assert "".join(long_lines.event(line, redact)) == redact(event)
    head, _, tail = redact(long_lines.shorten(line, redact)["event"]).split("…")
    assert set(head) <= {"-", "*"}
    assert set(tail) <= {"-", "*"}


def test_an_abridged_text_says_how_much_it_left_out():
    shown = long_lines.abridge(["a" * 6_000, "b" * 6_000], str)
    assert shown == "a" * 300 + "… (11,500 characters left out) …" + "b" * 200
