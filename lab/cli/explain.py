"""The `lab explain` command."""

import json
from dataclasses import replace
from typing import Annotated

import typer

from lab import masking
from lab.api.models import Json, Run
from lab.client import dags, explaining
from lab.client.deployment import Deployment
from lab.course import session
from lab.course.layout import find_workspace
from lab.diagnosis.explain import Explanation
from lab.display.status import no_notices
from lab.errors import NotFound, not_found

MAX_SUGGESTED = 50
URL_HELP = (
    "An Airflow that the lab did not start. The login comes from AIRFLOW_API_USERNAME and "
    "AIRFLOW_API_PASSWORD, from AIRFLOW_API_TOKEN, or from a prompt."
)


def explain(
    dag_id: str,
    run_id: Annotated[str | None, typer.Argument(help="By default, the newest run.")] = None,
    url: Annotated[str | None, typer.Option(help=URL_HELP)] = None,
    as_json: Annotated[bool, typer.Option("--json", help="For a script.")] = False,
) -> None:
    """Say why a DAG has no run or when its next is due, and why a run went as it did."""
    af = session.Airflow(find_workspace()) if url is None else session.connect(url)
    deployment = af._deployment
    if as_json:
        with no_notices():
            dags.find(deployment, dag_id)
    else:
        dags.find(deployment, dag_id)
    run = _chosen_run(deployment, dag_id, run_id)
    of_dag = explaining.of_dag(deployment, dag_id)
    of_run = explaining.of_run(deployment, dag_id, run.run_id) if run else None
    if of_run:  # each finding once
        own = tuple(each for each in of_dag.diagnoses if each not in of_run.diagnoses)
        of_dag = replace(of_dag, diagnoses=own)
    if as_json:
        described: Json = {"dag": {"dag_id": dag_id, **_described(of_dag)}, "run": None}
        if run and of_run:
            described["run"] = {"run_id": run.run_id, "state": run.state, **_described(of_run)}
        print(json.dumps(masking.mask_all(described), indent=2, ensure_ascii=False))
    else:
        print(f"{of_dag}\n\nRun {run.run_id}: {run.state}\n{of_run}" if run else of_dag)


def _chosen_run(deployment: Deployment, dag_id: str, run_id: str | None) -> Run | None:
    runs = deployment.api.runs
    if not run_id:
        return next(iter(runs.newest(dag_id)), None)
    try:
        return runs.get(dag_id, run_id)
    except NotFound:
        newest = [run.run_id for run in runs.newest(dag_id, MAX_SUGGESTED)]
        raise not_found("run", run_id, newest, f"of {dag_id}") from None


def _described(explanation: Explanation) -> Json:
    findings = [
        {"rule": each.rule, "what": each.what, "evidence": each.evidence, "fix": each.fix}
        for each in explanation.diagnoses
    ]
    return {
        "findings": findings,
        "notes": list(explanation.notes),
        "not_checked": list(explanation.unchecked),
    }
