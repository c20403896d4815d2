"""Every lesson on the shared Airflow, run twice in a row as `lab test` runs it.

The last lesson goes first, so none can lean on an earlier one.
"""

from datetime import UTC, datetime

import nbformat
import pytest

from lab import course
from lab.client import explaining
from lab.teaching import execute, lessons

LESSONS = sorted((course.home() / "notebooks").glob("*.ipynb"), reverse=True)
CORE = ("01_slack_alerts", "02_xcom", "04_backfill", "05_trigger_dags")
# The lessons make some runs of these green but wrong, on purpose.
WRONG_ON_PURPOSE = {"shop_groups", "shop_audit", "shop_day_total", "shop_recount"}
WRONG_ON_PURPOSE |= {"shop_double", "shop_cron_trigger"}
WRONG_ON_PURPOSE |= {"shop_join", "shop_closing", "shop_operator"}


def each_lesson(*, core=(), others=()):
    """A lesson's tests are one group, which one worker runs in order."""
    return pytest.mark.parametrize(
        "lesson",
        [
            pytest.param(
                file,
                id=file.stem,
                marks=[
                    pytest.mark.xdist_group(file.stem),
                    *(core if file.stem in CORE else others),
                ],
            )
            for file in LESSONS
        ],
    )


@pytest.mark.both_runtimes
@each_lesson(core=[pytest.mark.core])
def test_nbval_finds_the_saved_outputs(af, lesson):
    execute.run_nbval(lesson, af.workspace)


@each_lesson(core=[pytest.mark.slow], others=[pytest.mark.release])
def test_papermill_runs_it_again_with_other_parameters(af, lesson):
    variation = execute.variation_of(lesson)
    saved = execute.plain_outputs(lessons.read(lesson))
    assert any(words not in saved for words in variation.expect), "the parameters change nothing"
    began = datetime.now(UTC)
    executed = nbformat.writes(execute.run_papermill(lesson, af.workspace, variation))
    assert not any(secret in executed for secret in vars(af.workspace.state.secrets).values())
    assert false_alarms(af, began) == []


def false_alarms(af, since):
    """What `explain` finds wrong with the healthy runs that have begun since then."""
    green = af.api.all(
        "/dags/~/dagRuns", "dag_runs", state="success", start_date_gte=since.isoformat()
    )
    return [
        (run["dag_id"], found.rule)
        for run in green
        if run["dag_id"] not in WRONG_ON_PURPOSE
        for found in explaining.of_run(af._local, run["dag_id"], run["dag_run_id"]).diagnoses
    ]
