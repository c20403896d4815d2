import shlex

import pytest

from lab.diagnosis.scanner import old_command

BASE = "airflow backfill create --dag-id d --from-date 2022-10-02 --to-date 2022-10-05"


def translate(line):
    return old_command(shlex.split(line))


@pytest.mark.parametrize(
    "line",
    [
        "dags backfill -s 2022-10-02 -e 2022-10-05 d",
        "dags backfill d --end-date=2022-10-05 --start-date 2022-10-02",
        "dags backfill -s2022-10-02 --end 2022-10-05 -- d",
        "dags backfill --dag-id d --from-date 2022-10-02 --to-date 2022-10-05",
        "backfill d --start_date 2022-10-02 -e=2022-10-05",
    ],
)
def test_spellings(line):
    assert (translate(line).command, translate(line).notes) == (BASE, ())


@pytest.mark.parametrize(
    "line",
    [
        "",
        "dags list",
        "backfill",
        "backfill --help",
        "backfill craete --dag-id d --from-date 2022-10-02",
        "backfill create --dag-id d -s 2022-10-02",
    ],
)
def test_other_commands_pass(line):
    assert translate(line) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("-B", "--run-backwards"),
        ("-lB", "--run-backwards"),
        ("-n", "--dry-run"),
        ("-dr", "--dry-run"),
        ("--rerun_failed_tasks", "--reprocess-behavior failed"),
        ("--reset-dagruns --rerun-failed-tasks", "--reprocess-behavior completed"),
        ("""--conf='{"a": "$HOME=1"}'""", """--dag-run-conf '{"a": "$HOME=1"}'"""),
    ],
)
def test_options_with_a_successor(old, new):
    assert (
        translate(f"dags backfill {old} d -s 2022-10-02 -e 2022-10-05").command == f"{BASE} {new}"
    )


GONE = """--continue-on-failures, --delay-on-limit 5, --local, -l, --mark-success, -m, --pool p,
--task-regex ^a, -t a, --ignore-dependencies, -i, --ignore-first-depends-on-past, -I, -x, -y, -v,
--disable-retry, --donot-pickle, --subdir x, -S x, -sd x, --treat-dag-as-regex, --yes, --verbose,
--treat-dag-id-as-regex"""


@pytest.mark.parametrize("old", [option.strip() for option in GONE.split(",")])
def test_options_with_no_successor(old):
    translation = translate(f"dags backfill {old} d -s 2022-10-02 -e 2022-10-05")
    assert translation.command == BASE
    assert f"\n{old.split()[0]}: Removed" in str(translation)


def test_what_is_missing_or_unknown_is_named():
    assert translate("dags backfill d -s 2022-10-02").args[-2:] == ("--to-date", "2022-10-02")
    translation = translate("dags backfill --<b> -s")
    assert translation.command.endswith("DAG_ID --from-date FIRST_DATE --to-date LAST_DATE")
    assert list(dict(translation.notes)) == ["--<b>", "-s", "--dag-id", "--from-date", "--to-date"]
    assert "--&lt;b&gt;" in translation._repr_html_()
