"""`lab report`, on files as learners send them."""

import csv
import html
import io
import json

import pytest

import lab
from lab import course
from lab.teaching import report

REASON = "`add_up` should return 74. It returned 7."


def entry(name, verdict, attempts=0, hints=0, reason=""):
    shown = {"name": name, "verdict": verdict, "lesson": "00_first_dag", "title": name.title()}
    return shown | {"attempts": attempts, "hints": hints, "reason": reason}


STUCK = [entry("takings", "not_yet", 3, 2, REASON), entry("best_day", "passed", 1)]
RELEASED = [{"name": "takings", "verdict": "passed"}, {"name": "best_day", "verdict": "not_yet"}]


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        file = tmp_path / f"{name}.json"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return file

    return save


def csv_rows(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def test_a_class_in_the_terminal_as_csv_and_as_a_page(save, tmp_path, command):
    save("learner-1", STUCK)
    save("released", RELEASED)
    save("학생", [entry("takings", "passed", 1), entry("best_day", "not_started")])
    done = command(tmp_path, "report", ".", "--csv", "class.csv", "--html", "class.html")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines()[:8] == [
        "Learner    Passed  Stuck on  Attempts  Hints  Last reason",
        f"learner-1  1 of 2  takings   3         2      {REASON}",
        "released   1 of 2  best_day  ?         ?",
        "학생       1 of 2",
        "",
        "Lesson        Exercise  Passed  By",
        "00_first_dag  takings   2 of 3  released, 학생",
        "00_first_dag  best_day  1 of 3  learner-1",
    ]
    rows = csv_rows((tmp_path / "class.csv").read_bytes())
    assert len(rows) == 7
    assert rows[1] == [
        "learner-1",
        "00_first_dag",
        "takings",
        "Takings",
        "not yet",
        "3",
        "2",
        REASON,
    ]
    assert rows[3] == ["released", "00_first_dag", "takings", "Takings", "passed", "", "", ""]
    page = (tmp_path / "class.html").read_text(encoding="utf-8")
    assert "<code>add_up</code> should return 74" in page
    assert [page.count(f">{words}<") for words in ("passed", "not yet", "not started")] == [3, 2, 1]


def test_it_reads_what_lab_check_writes(save, tmp_path, command):
    course.lay_out(tmp_path / "course")
    lab.exercise("takings", tmp_path / "course").hint()
    file = save("learner-1", command(tmp_path / "course", "check", "--json").stdout.encode())
    [(_, _, *stuck)] = report.read([file]).rows
    assert stuck == ["takings", "0", "1", "Not checked yet."]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_saved_on_windows_gives_the_same(save, encoding):
    windows = json.dumps(STUCK, indent=2).replace("\n", "\r\n").encode(encoding)
    assert report.read([save("a/one", windows)]) == report.read([save("b/one", STUCK)])


def test_null_an_unknown_key_and_half_a_character_do_not_cost_a_learner_their_row(save):
    odd = entry("takings", "not_yet", None, 0, "a\ud83d") | {"title": None, "extra": 1}
    assert report.read([save("ana", [odd])]).rows[0][2:] == ("takings", "?", "0", "a\ufffd")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "<b>x", "[red]{{ 1 }}"])
def test_names_and_reasons_stay_text(save, name):
    found = report.read([save(name, [entry("takings", "not_yet", 1, 0, f"{name}\n\x1b[2J")])])
    name = name.strip()
    cell = f"'{name}" if name[0] in "=+-@" else name
    row = csv_rows(found.as_csv())[1]
    assert (row[0], row[-1]) == (cell, f"{cell} \ufffd[2J")
    assert found.as_html().decode().count(html.escape(name)) >= 3
    assert b"<b>x" not in found.as_html()
    assert found.as_text().splitlines()[1].startswith(f"{name} ")
    assert "\x1b" not in found.as_text()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "It is empty"),
        (json.dumps(STUCK).encode()[:50], "cut short"),
        (b"00_first_dag  takings  passed", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"\x89PNG\r\n", "not text"),
        (b" " * 1_000_001, "over 1 MB"),
        ({"format": 1, "exercises": {}}, "not a list"),
        ([STUCK[0], {"name": "x"}], "entry 2 lacks a name or a verdict"),
        ([entry("x", "great")], "has 'great' as its verdict"),
        ([entry("x", "passed", "3")], "has '3' as its attempts"),
        ([entry("x", "passed", True)], "has True as its attempts"),
        ([entry("x", "passed", hints=-1)], "has -1 as its hints"),
        ([entry("x", ["passed"])], "has ['passed'] as its verdict"),
        ([entry("x", "passed", reason=7)], "has 7 as its reason"),
        ([entry("x", "passed"), entry("x", "not_yet")], "repeats the exercise x"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_named_and_the_others_are_shown(save, content, cause):
    found = report.read([save("bad", content), save("good", STUCK)])
    [error] = found.unread
    assert error.what.endswith("bad.json is left out.")
    assert cause in error.evidence
    assert [learner.name for learner in found.learners] == ["good"]
    assert b"bad.json is left out" in found.as_html()


def test_two_files_of_one_name_are_not_mixed_and_one_given_twice_counts_once(save):
    first = save("a/progress", STUCK)
    found = report.read([first, first, save("b/progress", RELEASED)])
    assert len(found.learners) == 1
    assert ["has the same name" in error.evidence for error in found.unread] == [True]


def test_a_missing_file_fails_the_command_and_no_learners_file_is_replaced(save, command):
    file = save("one", STUCK)
    done = command(file.parent, "report", "one.json", "two.json")
    assert done.returncode == 2
    assert "takings" in done.stdout
    assert "No such file" in done.stderr
    assert command(file.parent, "report", "--csv", "one.json", "one.json").returncode == 2
    assert json.loads(file.read_bytes()) == STUCK


def test_a_folder_gives_its_files_in_any_case_of_their_ending(tmp_path):
    for name in ("ana.json", "BEN.JSON", "Cho.Json.txt", "class.csv"):
        (tmp_path / name).write_text('[{"name": "takings", "verdict": "passed"}]')
    result = report.read([tmp_path])
    assert [learner.name for learner in result.learners] == ["ana", "BEN", "Cho"]
    assert result.unread == ()
