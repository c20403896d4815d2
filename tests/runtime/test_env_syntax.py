"""A .env gives the values that Docker Compose gives."""

import json
import os
import random
import subprocess

import pytest

import lab
from lab.runtime.project_settings import env_syntax
from tests.tiers import program

SHELL = {"FROM_SHELL": "shell"}
PRELUDE = "B=x\nEMPTY=\n"
# The value of A after these lines, as `docker compose config` 2.26 gives it.
ANSWERS = {
    "A='pa${x}word'": "pa${x}word",
    "A=pa$$word": "pa$word",
    "A=$B/y": "x/y",
    'A="a\\$b"': "a$b",
    "A=a\\$B": "a\\x",
    "A=5$ and $1$": "5$ and $1$",
    "A=${NOPE-d}": "d",
    "A=${EMPTY-d}/${EMPTY:-d}": "/d",
    "A=${EMPTY+d}/${EMPTY:+d}/${B:+d}/${NOPE+d}": "d//d/",
    "A=${NOPE:-${B:-no}-$B}${B}": "x-xx",
    'A=${NOPE:-{"a": 1}}': '{"a": 1}',
    "A=${B:?needed}${EMPTY?needed}": "x",
    "A=pa$word": "pa",
    "A=$LATER\nLATER=1": "",
    "FROM_SHELL=file\nA=$FROM_SHELL": "shell",
    "FROM_SHELL\nNOPE\nA=1": "1",
    "export A = two words  # why": "two words",
    "A=pass#word": "pass#word",
    "A= # why": "# why",
    "A: yaml": "yaml",
    "A=a\\nb": "a\\nb",
    'A="a\\nb\\t\\"c\\" \\\\ \\d \\0101" # why': 'a\nb\t"c" \\ \\d A',
    "A='it\\'s C:\\\\new\\n'": "it's C:\\\\new\\n",
    'A="첫 줄\n# 둘째 줄"': "첫 줄\n# 둘째 줄",
    'A={"a": "b c"}': '{"a": "b c"}',
    "A=1\nA=${A}2": "12",
}
PIECES = [*"$${}}\\\\'\" #:-+?=\t\n", "B", "NOPE", "EMPTY", "${", "${B", "${NOPE:-", "n", "0", "한"]


def values(text):
    entries, _ = env_syntax.parse(text, ".env", SHELL)
    return {name: entry.value for name, entry in entries.items()}


@pytest.mark.parametrize(("lines", "value"), ANSWERS.items())
def test_a_value_is_composes(lines, value):
    assert values(PRELUDE + lines)["A"] == value


def test_a_bare_name_takes_the_shells_value_and_what_is_dropped_gets_a_note():
    text = "FROM_SHELL\n\nA='two\nlines'\nhunter2\nB=pa$hunter2\nhunter2"
    entries, notes = env_syntax.parse(text, ".env", SHELL)
    assert list(entries) == ["FROM_SHELL", "A", "B"]
    assert entries["FROM_SHELL"].value == "shell"
    assert [note.split(":")[0] for note in notes] == [f".env, line {n}" for n in (5, 6, 7)]
    assert "single quotes" in notes[1]
    assert "hunter2" not in str(notes)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("A='hunter2\nC=3", "never closed"),
        ('A="hunter2\\"', "never closed"),
        ("A='it''s hunter2'", "NAME=value"),
        ("set A=hunter2", "NAME=value"),
        ("=hunter2", "NAME=value"),
        ("A=pa${hunter2", "single quotes"),
        ("A=${NOPE:?hunter2}", "requires NOPE"),
        ("A=${EMPTY:?hunter2}", "requires EMPTY"),
        ('A="hunter2\\0000"', "zero byte"),
        ("A=" + "$B" * 140_000, "128 KB"),
        ("A=" + "${NOPE:-" * 600 + "}" * 600, "too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_names_its_line(lines, words):
    with pytest.raises(lab.BadInput, match=rf"(?s)\.env, line 3\..*{words}") as raised:
        values(PRELUDE + lines)
    assert "hunter2" not in str(raised.value)


@pytest.mark.release
def test_compose_agrees_on_the_answers_and_on_random_lines(tmp_path):
    """`docker compose config` needs no engine."""
    chance, ours = random.Random(0), {}
    noise = ("".join(chance.choices(PIECES, k=chance.randint(1, 9))) for _ in range(1500))
    quoted = (f"A={quote}{text}{quote}" for text in noise for quote in ("", "'", '"'))
    for lines in [*ANSWERS, *quoted]:
        text = f"{PRELUDE}{lines}\n"
        try:
            ours[text] = values(text)
        except lab.BadInput:
            continue
    assert len(ours) > 1500
    services = {}
    for number, text in enumerate(ours):
        (tmp_path / f"{number}.env").write_text(text, encoding="utf-8")
        services[f"s{number}"] = {"image": "none", "env_file": f"{number}.env"}
    (tmp_path / "compose.yaml").write_text(json.dumps({"name": "test", "services": services}))
    done = subprocess.run(
        [program("docker"), "compose", "config", "--format", "json"],
        cwd=tmp_path,
        env=SHELL | {name: os.environ[name] for name in ("PATH", "HOME")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-500:]
    theirs = json.loads(done.stdout.replace("$$", "$"))["services"]
    for number, (text, expected) in enumerate(ours.items()):
        assert theirs[f"s{number}"]["environment"] == expected, text
