"""Which waits stop and which go on, on recorded facts."""

from dataclasses import replace
from datetime import timedelta

import pytest

from lab.diagnosis.explain import rules
from lab.diagnosis.source import DagSource, settings
from tests.diagnosis.explain import recordings


@pytest.mark.parametrize(
    ("group", "case", "rule", "words"),
    [
        ("waiting", "why_paused", "paused", ["why_paused is paused"]),
        ("waiting", "far", "future-date", ["logical date is in the future"]),
        ("waiting", "why_pool", "missing-pool", ["its pool 'why_pool' does not exist"]),
        ("waiting", "empty pool", "pool-too-small", ["the pool has 0"]),
        ("waiting", "paused backfill", "backfill-paused", ["paused backfill"]),
        ("waiting", "cleared in a cancelled backfill", "backfill-cancelled", ["will not start"]),
        ("waiting", "why_approval", "awaiting-input", ["Bake 40 loaves?", "Required Action"]),
        ("families", "why_awaits_paused", "child-paused", ["why_sleeping_child is paused"]),
        ("families", "why_awaits_poolless", "child-stuck", ["why_nobody_made_it"]),
        ("families", "why_awaits_itself", "deadlock", ["Increase `max_active_runs`"]),
        ("families", "why_awaits_starved", "child-stuck", ["Held by: start", "`deferrable=True`"]),
        (
            "sensing",
            "why_past",
            "depends-on-past",
            ["load failed in the run of 2025-03-01", "clear"],
        ),
        ("sensing", "why_past_downstream", "depends-on-past", ["`wait_for_downstream`", "publish"]),
        ("sensing", "third", "depends-on-past", ["in the run of 2025-03-01"]),
        ("sensing", "queued behind", "behind-stuck-run", ["`max_active_runs` is 1", "2025-03-01"]),
        (
            "sensing",
            "why_deadlock",
            "slot-deadlock",
            ["knead cannot start", "Held by: wait_for_dough, wait_for_dough__1", '"reschedule"'],
        ),
        (
            "sensing",
            "why_other_date",
            "sensor-no-run",
            ["no run at 2025-03-01 06:00 UTC", "nearest is 2025-03-01 04:00", "timedelta(hours=2)"],
        ),
        ("sensing", "why_other_date_deferred", "sensor-no-run", ["timedelta(hours=2)"]),
        ("sensing", "why_misspelt_dag", "sensor-unknown-target", ["nearest name is 'why_baker'"]),
        ("sensing", "why_misspelt_task", "sensor-unknown-target", ["nearest name is 'bake'"]),
        ("sensing", "why_failed_target", "sensor-wrong-state", ["burn has ended as failed"]),
        ("sensing", "why_paused_target", "sensor-target-paused", ["why_paused_baker"]),
        ("overloading", "why_no_worker", "slot-deadlock", ["the lab's workers are all busy"]),
        ("sensing", "why_hen", "deadlock", ["a run of why_egg", "deadlock"]),
        ("blocking", "why_limit_zero", "limit-zero", ["raise `max_active_tis_per_dag`", "is 0."]),
        (
            "blocking",
            "why_stuck_sensor",
            "sensor-target-stuck",
            ["bread waits for a run of why_stuck_target", "'why_never_made' does not exist"],
        ),
        (
            "blocking",
            "why_behind_stuck_sensor",
            "behind-stuck-tasks",
            ["Held by: bread in why_stuck_sensor", "'why_never_made' does not exist"],
        ),
    ],
)
def test_a_wait_that_cannot_end_stops(check, stops, group, case, rule, words):
    assert stops(group, case) == rule
    assert "Wait for" not in check(group, case, rule, *words)


@pytest.mark.parametrize(
    ("group", "case", "rule", "words"),
    [
        ("waiting", "why_slow", "", "The run is in progress: work is running."),
        ("waiting", "paused at its last task", "", "work is running"),
        ("waiting", "near", "", "Not started yet: work"),
        ("waiting", "due", "", "has not created it yet"),
        ("waiting", "behind", "max-active-runs", "max_active_runs is 1."),
        ("waiting", "why_crowded", "full-pool", "Slots in use: 1 of 1\n  Held by: "),
        ("waiting", "why_one_at_a_time", "max-active-tasks", "`max_active_tasks` of the DAG"),
        ("waiting", "why_one_of_a_kind", "max-active-tasks", "Held by: each[0]"),
        ("waiting", "why_retrying", "waiting-to-retry", "work failed, and waits"),
        ("waiting", "why_deferred", "", "nap is waiting. It wakes at "),
        ("waiting", "why_approval_expires", "awaiting-input", "a person's answer"),
        (
            "sensing",
            "why_past_slow",
            "",
            "Waiting for the previous run, because of `depends_on_past`: load",
        ),
        ("sensing", "why_slow_target", "", "Poking for tasks ['bake'] in dag why_slow_baker"),
        ("sensing", "why_other_date_briefly", "sensor-no-run", "execution_delta"),
        ("sensing", "why_unrelated_sensor", "sensors-hold-slots", "Held by: wait_for_delivery"),
        ("overloading", "why_shut_out", "sensors-hold-slots", "watch[7] in why_hogs"),
        ("blocking", "why_behind_busy", "workers-busy", "Slots in use: 8 of 8"),
    ],
)
def test_a_wait_that_can_end_goes_on_and_is_explained(check, stops, group, case, rule, words):
    assert stops(group, case) is None
    check(group, case, rule, words)


@pytest.mark.parametrize(
    ("group", "case", "start"),
    [
        ("waiting", "why_slow", "If it is only slow, wait longer"),
        ("waiting", "why_retrying", "Correct the error"),
        ("sensing", "why_slow_target", "Check that loaf waits for the right thing"),
        ("sensing", "why_other_date_briefly", "To wait for that run, use `execution_delta"),
        (
            "overloading",
            "why_shut_out",
            'To free their slots, give the sensors `mode="reschedule"`',
        ),
    ],
)
def test_the_advice_when_a_wait_times_out(group, case, start):
    assert rules.advice(recordings.load(group)[case]).startswith(start)


def test_the_advice_names_a_running_task_that_has_no_time_limit():
    advice = rules.advice(recordings.load("waiting")["why_slow"])
    assert "If work hangs, give it an `execution_timeout`" in advice


def test_a_wait_for_one_task_stops_only_for_what_holds_that_task_up(stops):
    found = [stops("waiting", "why_approval", task) for task in ("nap", "approve", "bake")]
    assert found == [None, "awaiting-input", "awaiting-input"]


@pytest.mark.parametrize(("seconds", "rule"), [(50, None), (600, "slot-deadlock")])
def test_a_run_timeout_that_is_near_is_waited_for(seconds, rule):
    facts = recordings.load("sensing")["why_deadlock"]
    facts = replace(facts, version=replace(facts.version, run_timeout=timedelta(seconds=seconds)))
    assert getattr(rules.obstacle(facts), "rule", None) == rule
    assert rules.hold_up(facts).rule == "slot-deadlock"


@pytest.mark.parametrize(("mode", "rule"), [("poke", "slot-deadlock"), ("reschedule", None)])
def test_a_slow_poke_of_a_rescheduling_sensor_is_no_deadlock(mode, rule):
    facts = recordings.load("sensing")["why_deadlock"]
    facts = replace(facts, text=facts.text.replace("mode=mode", f"mode={mode!r}"))
    assert getattr(rules.obstacle(facts), "rule", None) == rule


def test_a_run_that_another_may_yet_trigger_is_waited_for():
    facts = recordings.load("sensing")["why_other_date"]
    [target] = facts.targets["bread"]
    targets = {"bread": (replace(target, may_be_triggered=True),)}
    assert rules.obstacle(replace(facts, targets=targets)) is None


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("S(task_id='s', timeout=5 * 60)", [300]),
        ("S(task_id='s', timeout=timedelta(minutes=2))", [120]),
        ("S(task_id='s')\nS(task_id='other', timeout=1)", []),
        ("DAG('d', default_args={'timeout': 9})\nS(task_id='s')", [9]),
        ("@task.sensor(timeout=7)\ndef s():\n    get(url, timeout=1)", [7]),
        ("@task.sensor(timeout=7)\ndef f(): ...\nf.override(task_id='s')()", [7]),
    ],
)
def test_a_sensors_timeout_is_read_from_its_code(code, expected):
    assert settings.of_task(DagSource(code, "d"), "s", "timeout") == expected


@pytest.mark.parametrize(
    ("sensor", "other", "expected"),
    [
        ("filepath=FLAG", "bash_command=f'touch {FLAG}'", True),
        ("filepath='/data/ready.flag'", "bash_command='date > /data/ready.flag'", True),
        ("bash_command='test -f /data/ready'", "bash_command='touch /data/ready'", True),
        ("f=lambda: os.path.exists(FLAG)", "f=lambda: open(FLAG, 'w')", True),
        ("f=lambda: Variable.get('ready', None)", "f=lambda: Variable.set('ready', 1)", True),
        ("f=lambda ti: ti.xcom_pull(task_ids='b')", "f=lambda: 1", True),
        ("f=lambda: folder('in').exists()", "f=lambda: folder('out').touch()", False),
        ("f=lambda: os.path.exists(FLAG)", "f=lambda: open(FLAG)", False),
        ("filepath=FLAG", "bash_command=f'wc -l {FLAG}'", False),
        ("filepath=f'{DIR}/in.csv'", "bash_command=f'touch {DIR}/out.csv'", False),
    ],
)
def test_whether_a_task_writes_what_a_sensor_looks_for(sensor, other, expected):
    code = "DIR = '/data'\nFLAG = DIR + '/flag'\ndef folder(name): ...\n"
    code += f"S(task_id='s', {sensor})\nB(task_id='b', {other})"
    assert settings.writes_for(DagSource(code, "d"), "b", "s") is expected
