"""Runs an exercise's check on the learner's file, and turns whatever happens into a verdict."""

import contextlib
import traceback
from pathlib import Path

from lab.client import add_dag, reset
from lab.course.session import Airflow
from lab.dagfiles import collect
from lab.display.status import Stages, begin_stage, no_notices
from lab.errors import LabError, LabFault, NotFound
from lab.exercises import shop_module, waiting
from lab.exercises.catalog import Spec
from lab.exercises.checker import Checker, without_stubs
from lab.exercises.verdict import NotStarted, NotYet, TimedOut, Verdict, Word


def judge(af: Airflow, spec: Spec, file: Path, *, has_passed: bool) -> Verdict:
    """`has_passed` says that this very file passed an earlier check."""
    checker = Checker(af, *spec.dag_ids)
    checker.file = file
    word: Word = "passed"
    reason, evidence, label, advice = "", "", "Next", ""
    scan, explanation = None, None
    uses_shop = af.workspace.project.has_course and b"fetch_orders" in file.read_bytes()
    try:
        with no_notices(), Stages(f"Checking {spec.name}"):
            _check(checker, spec, file)
    except NotStarted as untouched:
        word, reason, advice = "not_started", untouched.reason, untouched.look
    except NotYet as not_yet:
        if has_passed and isinstance(not_yet, TimedOut):
            reason = "This file has ended in time before, so the machine is probably busy."
            word, advice = "lab_fault", waiting.CHECK_AGAIN
        else:
            word, reason, label, advice = "not_yet", not_yet.reason, "Where to look", not_yet.look
            explanation = not_yet.explanation
    except LabError as error:
        word = "lab_fault" if isinstance(error, LabFault) else "not_yet"
        reason, evidence, advice, scan = error.what, error.evidence, error.next_step, error.scan
    except Exception as error:  # a bug in the check must never read as the learner's mistake
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason = f"The check broke at line {place.lineno} of {Path(place.filename).name}."
        evidence = f"{type(error).__name__}: {error}"
        word, advice = "lab_fault", "Tell whoever runs the course."
    reason = af.workspace.masker()(reason)  # it may quote what a task returned
    details = tuple(detail for detail in (("Seen", evidence), (label, advice)) if detail[1])
    if word == "not_yet" and uses_shop and shop_module.is_changed(af.workspace):
        details = (("First", shop_module.CHANGED), *details)
    stages = tuple(
        (title, word == "passed" or number < len(checker.stages))
        for number, title in enumerate(checker.stages, 1)
    )
    return Verdict(
        spec.name, word, reason, details, stages, checker.last_url, scan, explanation=explanation
    )


def load_afresh(af: Airflow, spec: Spec, file: Path, *, forget: bool) -> None:
    """Have Airflow read the file as it is now, and make sure that it holds the right DAGs."""
    collect.content_of(file)  # for its checks of size and encoding
    for dag_id in spec.dag_ids if forget else ():
        with contextlib.suppress(NotFound), waiting.for_airflow():
            reset.forget(af._local, dag_id)
    found = add_dag.register(af._local, [file])
    if missing := [dag_id for dag_id in spec.dag_ids if dag_id not in found]:
        raise NotYet(
            f"The file should define the DAG {missing[0]}. "
            f"It defines {', '.join(found) or 'no DAG'}.",
            look="The check finds your DAG by its id, so keep that. "
            "A @dag function must also be called, on the file's last line.",
        )


def _check(checker: Checker, spec: Spec, file: Path) -> None:
    begin_stage("Reading your file")
    if not spec.dag_ids:  # a file of tests, for which the lab's Airflow is not needed
        collect.content_of(file)
        begin_stage("Running your tests")
        spec.script()["check"](checker)
        return
    af = checker.af
    if stopped := af._local.stopped_components():
        raise LabFault(
            f"Airflow is not running in full. Stopped: {', '.join(stopped)}.",
            next_step="Run `af = lab.start()` in a notebook, or `lab up`, and check again.",
        )
    if spec.keeps_history and not spec.script()["is_prepared"](checker):
        raise LabFault(
            "Airflow does not have the incident's runs or data, as happens after `lab reset`.",
            next_step=f'`lab.exercise("{spec.name}")` sets it up again, and keeps your file.',
        )
    if spec.answer != "script":
        load_afresh(af, spec, file, forget=not spec.keeps_history)
    begin_stage("Looking at your runs" if spec.answer == "actions" else "Running it on Airflow")
    with without_stubs(af, spec.dag_ids, in_history=spec.keeps_history):
        try:
            spec.script()["check"](checker)
        finally:
            for dag_id in () if spec.keeps_history else spec.dag_ids:
                # A task that never ends would hold a worker, and a schedule would make more runs.
                if af.api.dags.version(dag_id).periodic or af.api.runs.unfinished(dag_id):
                    reset.halt(af._local, dag_id)
