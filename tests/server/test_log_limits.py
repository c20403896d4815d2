import os
import time

from lab.course.migrations.state import exempt_earlier_logs
from lab.server.launch import log_limits

DAY = 86_400


def write_run(logs, name, days_ago):
    file = logs / name / "task_id=t" / "attempt=1.log"
    file.parent.mkdir(parents=True)
    file.write_bytes(os.urandom(100_000))
    for path in (file, file.parent, file.parent.parent):
        os.utime(path, (time.time() - days_ago * DAY,) * 2)


def runs_in(logs):
    return {str(path.relative_to(logs)) for path in logs.glob("*/*")}


def test_the_busiest_dag_loses_its_oldest_logs_and_earlier_history_stays(own_workspace):
    logs = own_workspace.logs
    write_run(logs, "busy/before_the_limit", 90)
    exempt_earlier_logs(own_workspace)
    for name, days_ago in {"lesson/a": 30, "lesson/b": 29}.items():
        write_run(logs, name, days_ago)
    for days_ago in range(1, 7):
        write_run(logs, f"busy/{days_ago}", days_ago)
    exempt_earlier_logs(own_workspace)  # a repeated migration exempts nothing more

    log_limits.prune(logs, limit=600_000)
    stay = {"busy/before_the_limit", "busy/1", "lesson/b"}
    assert runs_in(logs) == stay | {"lesson/a", "busy/2", "busy/3"}
    log_limits.prune(logs, limit=0)
    assert runs_in(logs) == stay


def test_logs_that_may_be_in_use_stay(own_workspace):
    for name in ("dag/a", "dag/b"):
        write_run(own_workspace.logs, name, 0)
    log_limits.prune(own_workspace.logs, limit=0)
    assert runs_in(own_workspace.logs) == {"dag/a", "dag/b"}


def test_a_components_log_keeps_its_end_while_it_is_open(tmp_path):
    log = tmp_path / "scheduler.log"
    with log.open("ab", buffering=0) as writer:
        writer.write(b"short\n")
        log_limits.shorten(log)
        assert log.read_bytes() == b"short\n"
        writer.write(b"a line of output\n" * 400_000 + b"last\n")
        log_limits.shorten(log)
        writer.write(b"later\n")
    note, first, *_, last, later = log.read_text().splitlines()
    assert "removed the earlier lines" in note
    assert (first, last, later) == ("a line of output", "last", "later")
    assert log.stat().st_size < 1.1 * log_limits.COMPONENT_LOG_TAIL
