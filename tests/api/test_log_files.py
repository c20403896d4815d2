"""Reading a log's lines, whatever they hold."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.api import log_files, logs

TEXT = st.text("\\\"'\n\x00\u2028u{}[],: a커🍰", max_size=20)
SECRET = "the secret 0f9e8d"


def redact(text):
    return text.replace(SECRET, "***")


def line(event):
    return json.dumps({"timestamp": "2022-10-02T00:00:00Z", "event": event}, ensure_ascii=False)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(TEXT, min_size=1, max_size=4))
def test_a_downloaded_log_has_each_line_as_it_was_logged(events):
    sources = ['{"event": "::group::Log message source details"}', '{"event": "/a/b.log"}']
    lines = [*sources, '{"event": "::endgroup::"}', *map(line, events)]
    assert [entry.event for entry in logs.download(lines, str, "").whole()] == events


def test_a_downloaded_log_is_deleted_with_its_last_reference():
    source = logs.download([line("private")], str, "")
    [file] = source.sizes
    assert file.stat().st_mode & 0o077 == 0
    del source
    assert not file.exists()


@pytest.mark.parametrize("length", [10, 300_000])
def test_a_line_after_half_a_line_is_read(length, tmp_path):
    file = tmp_path / "torn.log"
    file.write_text(f"{line('lost')[:30]}{line('x' * length)}\n{line('unfinished')}")
    source = logs.Source({file: file.stat().st_size}, str)
    assert [entry.event for entry in source.whole()] == ["x" * length]
    assert [entry.event[:10] for entry in source] == ["x" * 10]


@pytest.mark.parametrize("shift", range(len(SECRET)))
def test_no_cut_shows_a_part_of_a_secret(shift):
    head, _, tail = log_files.abridge("-" * shift + SECRET * 3_000, redact).split("…")
    assert set(head + tail) <= {"-", "*"}


def test_an_abridged_text_says_how_much_it_left_out():
    shown = log_files.abridge("a" * 6_000 + "b" * 6_000, str)
    assert shown == "a" * 300 + "… (11,500 characters left out) …" + "b" * 200
