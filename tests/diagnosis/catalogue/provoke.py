"""Gives DAG files to Airflow's own loader and task runner, and records what they raise.

Run as `python provoke.py FOLDER`, in a process of its own, since it imports Airflow. It writes
FOLDER/outcomes.json. To take milliseconds a task, it answers the runner's requests from memory
where the API server would; test_live.py shows that a real run raises the same errors.
"""

import json
import os
import socket
import sys
import threading
import traceback
import uuid
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import structlog
from airflow.dag_processing.dagbag import DagBag
from airflow.dag_processing.processor import _serialize_dags
from airflow.sdk.api.datamodels._generated import DagRun, LoopContext, TIRunContext
from airflow.sdk.definitions._internal.loop import get_enclosing_loop
from airflow.sdk.exceptions import AirflowRuntimeError, ErrorType
from airflow.sdk.execution_time import comms, supervisor, task_runner

DATE = datetime(2025, 3, 1, tzinfo=UTC)
LOG = structlog.get_logger(logger_name="task")


class Slack(BaseHTTPRequestHandler):
    """Refuses a request with the error that is named in its path, unless that is "ok"."""

    def do_GET(self):
        self.send_response(401 if "locked" in self.path else 200)
        self.end_headers()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        _, kind, answer, *_ = self.path.split("/")
        if kind == "api":
            status, body = 200, json.dumps({"ok": answer == "ok", "error": answer})
        elif answer == "get_only":
            status, body = 405, answer
        else:
            status, body = 200 if answer == "ok" else 400, answer
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())


class Server:
    def __init__(self, slack, closed_port):
        self.slack, self.closed_port = slack, closed_port
        self.xcoms = {}

    def send(self, msg):
        match msg:
            case comms.SetXCom():
                self.xcoms[msg.task_id, msg.key] = msg.value
            case comms.GetXCom():
                return comms.XComResult(key=msg.key, value=self.xcoms.get((msg.task_id, msg.key)))
            case comms.GetXComSequenceSlice():
                values = [v for k, v in self.xcoms.items() if k == (msg.task_id, msg.key)]
                return comms.XComSequenceSliceResult(root=values)
            case comms.GetXComSequenceItem():
                if msg.offset:
                    return comms.ErrorResponse(error=ErrorType.XCOM_NOT_FOUND)
                return comms.XComSequenceIndexResult(root=self.xcoms[msg.task_id, msg.key])
            case comms.GetXComCount():
                return comms.XComCountResponse(len=1)
            case comms.ValidateInletsAndOutlets():
                return comms.InactiveAssetsResult(inactive_assets=[])
            case comms.GetDRCount():
                return comms.DRCount(count=0)
            case comms.GetVariable(key="region"):
                return comms.VariableResult(key="region", value="seoul")
            case comms.GetVariable():
                raise AirflowRuntimeError(comms.ErrorResponse(error=ErrorType.VARIABLE_NOT_FOUND))
            case comms.GetConnection():
                return self.connection(msg.conn_id)
        return None

    def connection(self, conn_id):
        """Every address is whole and local, so that no hook falls back on the real Slack."""
        kind, _, answer = conn_id.partition(".")
        if kind not in ("api", "hook"):
            raise AirflowRuntimeError(comms.ErrorResponse(error=ErrorType.CONNECTION_NOT_FOUND))
        port = self.closed_port if answer == "closed" else self.slack
        url = f"http://127.0.0.1:{port}/{kind}/{answer}/"
        return comms.ConnectionResult(
            conn_id=conn_id,
            conn_type="slack",
            host=url,
            schema=None,
            login=None,
            port=None,
            password="" if answer == "empty" else url,
            extra=json.dumps({"base_url": url}),
        )


def first_iteration(task):
    """What the server tells a task that is inside a loop."""
    if (loop := get_enclosing_loop(task)) is None:
        return None
    return LoopContext(
        node_id=loop.node_id,
        index=1,
        max_iterations=loop.max_iterations,
        terminal_task_id=loop.terminal_task_id,
        terminal_is_mapped=False,
        region_id=uuid.uuid4(),
        trajectory=1,
    )


def run(task):
    """The exception that ended the task or its callback."""
    dag_run = DagRun.model_construct(
        **dict.fromkeys(DagRun.model_fields)
        | dict.fromkeys(["logical_date", "run_after", "start_date"], DATE)
        | dict.fromkeys(["data_interval_start", "data_interval_end"], DATE)
        | {"dag_id": task.dag_id, "run_id": "one", "run_type": "manual", "conf": {}}
        | {"consumed_asset_events": []}
    )
    ti = task_runner.RuntimeTaskInstance.model_construct(
        id=uuid.uuid4(),
        task_id=task.task_id,
        dag_id=task.dag_id,
        run_id="one",
        try_number=1,
        map_index=0 if task.is_mapped else -1,
        task=task,
        start_date=DATE,
        bundle_instance=None,
        is_mapped=task.is_mapped,
        _ti_context_from_server=TIRunContext(
            dag_run=dag_run, max_tries=0, should_retry=False, loop=first_iteration(task)
        ),
    )
    try:
        context = ti.get_template_context()
        error = task_runner.run(ti, context, LOG)[2]
    except Exception as raised:
        return raised
    # The runner only logs a callback's exception.
    errors = [error]
    log = SimpleNamespace(exception=lambda *_, **__: errors.append(sys.exception()))
    task_runner._run_task_state_change_callbacks(ti.task, "on_success_callback", context, log)
    return errors[-1]


def template_of(error):
    """The line that Airflow logs when a template fails."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_name == "_do_render_template_fields":
            return f"Exception rendering Jinja template. Template: {frame.f_locals.get('value')!r}"
    return ""


def outcome(file):
    bag = DagBag(file, safe_mode=False)
    if traces := bag.import_errors or _serialize_dags(bag, LOG)[1]:
        return {"trace": next(iter(traces.values()))}
    for task in (task for dag in bag.dags.values() for task in dag.topological_sort()):
        if error := run(task):
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame.line for frame in frames if frame.filename == str(file)]
            return {
                "type": type(error).__name__,
                "message": str(error),
                "functions": [frame.name for frame in frames],
                "files": [frame.filename for frame in frames],
                "code": own[-1] if own else template_of(error),
                "in_own_code": frames[-1].filename == str(file),
            }
    return None


def main(folder):
    slack = HTTPServer(("127.0.0.1", 0), Slack)
    threading.Thread(target=slack.serve_forever, daemon=True).start()
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    os.environ["no_proxy"] = "127.0.0.1"
    supervisor.block_orm_access()
    outcomes = {}
    for file in sorted((folder / "dags").glob("*.py")):
        task_runner.SUPERVISOR_COMMS = Server(slack.server_port, closed.getsockname()[1])
        outcomes[file.stem] = outcome(file)
    (folder / "outcomes.json").write_text(json.dumps(outcomes))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
