import subprocess
import sys
from pathlib import Path

import pytest

from lab.course.scan import scan
from lab.dagfiles.sources import read_files
from lab.diagnosis import scanner
from lab.errors import BadInput

SAMPLE = Path(__file__).parents[2] / "samples" / "old_dags" / "slack_1_10.py"


def places(report):
    return [(finding.line, finding.rule) for finding in report.findings]


def test_reports_everything_at_once():
    assert places(scan(SAMPLE)) == [
        (5, "pytz"),
        (7, "slack-import"),
        (8, "removed-import"),
        (9, "removed-import"),
        (16, "context-key"),
        (16, "relabelled-time"),
        *((line, "slack-argument") for line in (19, 20, 21, 22)),
        (24, "slack-method"),
        (36, "AIR301"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_file_as_windows_saves_it(write, encoding, line_end):
    text = SAMPLE.read_text(encoding="utf-8").replace("\n", line_end)
    assert places(scan(write(text.encode(encoding), "-내 dag + 1.py"))) == places(scan(SAMPLE))


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_names_another_encoding(write, encoding):
    (finding,) = scan(write(SAMPLE.read_text(encoding="utf-8").encode(encoding))).findings
    assert finding.rule == "encoding"


@pytest.mark.parametrize("data", [b"x\0", b"x = " + b"(" * 500, b"x = 1" + b" + 1" * 50_000])
def test_what_python_cannot_parse_is_a_finding(write, data):
    assert [finding.rule for finding in scan(write(data)).findings] == ["syntax-error"]


def test_plain_text(write):
    assert str(scan(write("from airflow.decorators import task"))) == (
        "dag.py:1: deprecated: `airflow.decorators.task` still works, with a warning. "
        "[deprecated-import]\n"
        "    Instead: Write `from airflow.sdk import task`. (lesson 06_old_tutorials)\n"
        "1 finding in 1 file (deprecated: 1).\n"
        "`lab scan --fix` or `.fixes()` can fix 1 for you."
    )
    assert str(scan(write(""))) == "No findings in 1 file."


def test_names_no_lesson_where_the_project_has_none(write):
    report = scanner.scan(*read_files([write("import pytz")]))
    assert report.findings[0].lesson == ""
    assert "lesson" not in str(report) + report._repr_html_() + str(report.fixes())


def test_a_long_report_ends_with_a_count_for_each_rule(write, tmp_path):
    for number in range(7):
        write("from airflow.decorators import dag, task\nimport pytz", f"{number}.py")
    report = scan(tmp_path)
    assert str(report).splitlines()[-6:-3] == [
        "Rule                    Effect           Findings  Files",
        "pytz                    fails to import         7      7",
        "deprecated-import       deprecated             14      7",
    ]
    assert ">14</td>" in report._repr_html_()
    assert "Findings" not in str(scan(tmp_path / "0.py"))


def test_html_shows_the_line_and_escapes_it(write):
    report = scan(write("from airflow.decorators import task  # <script>\nimport pytz", "<i>.py"))
    for html in (report._repr_html_(), report.fixes()._repr_html_()):
        assert "task  # &lt;script&gt;" in html
        assert "fails to import" in html and "01_slack_alerts" in html
        assert "<code>from zoneinfo import ZoneInfo</code>" in html
        assert "<script>" not in html and "<i>" not in html


def test_a_folder(write, tmp_path):
    for name in ("a.py", "sub/b.py", ".hidden/c.py", "env/lib/d.py", "a.py.orig", "notes.txt"):
        write("import pytz", name)
    write("", "env/pyvenv.cfg")
    report = scan(tmp_path, tmp_path / "a.py")
    assert [finding.path for finding in report.findings] == ["a.py", "sub/b.py"]


def test_the_users_ruff_settings_do_not_count(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RUFF_OUTPUT_FILE", str(tmp_path / "out.txt"))
    write('exclude = ["*.py"]', "ruff.toml")
    write("# ruff: noqa\nfrom airflow import DAG\nDAG('d', schedule_interval=None)")
    assert places(scan(".")) == [(3, "AIR301")]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dag.py", "ruff.toml"]


def test_bad_input(write, tmp_path):
    for paths, cause in [
        ([], "nothing to scan"),
        ([tmp_path / "missing.py"], "no file or folder"),
        ([write("", "docs/notes.txt")], "is not a .py"),
        ([tmp_path / "docs"], "holds no .py"),
        ([write(b"#" * (5 * 1024 * 1024 + 1))], "limit of 5 MB"),
    ]:
        with pytest.raises(BadInput, match=cause):
            scan(*paths)


def test_imports_neither_the_code_nor_airflow(write):
    path = write("from airflow.operators.bash import BashOperator\nraise SystemExit(3)")
    program = (
        "import sys, lab.diagnosis.scanner; assert 'jinja2' not in sys.modules;"
        "assert lab.scan(sys.argv[1]).findings; assert 'airflow' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", program, path], timeout=60).returncode == 0


def test_a_linked_folder_is_scanned_once(write, tmp_path):
    write("import pytz", "shared/old.py")
    dags = write("", "dags/new.py").parent
    (dags / "linked").symlink_to(tmp_path / "shared")
    (tmp_path / "shared" / "back").symlink_to(dags)
    assert [finding.path for finding in scan(dags).findings] == ["linked/old.py"]


@pytest.mark.parametrize(
    ("ending", "is_excused"),
    [
        ("  # noqa", True),
        ("  # NOQA\r", True),
        ("  # noqa: F401, deprecated-import (we still run Airflow 2)", True),
        ("  # noqa: F401", False),
        ("; mark = '# noqa'", False),
    ],
)
def test_a_comment_excuses_its_own_line(write, ending, is_excused):
    report = scan(write(f"from airflow.hooks.base import BaseHook{ending}\nimport pytz\n"))
    assert [finding.line for finding in report.findings] == ([2] if is_excused else [1, 2])
    assert report.summary.endswith("`# noqa` excuses 1 finding.") == is_excused
    assert bool(report.fixes().changes) != is_excused
