"""Explanations: fetches the facts, and has the rules judge them."""

from dataclasses import replace

from lab.client import facts
from lab.client.deployment import Deployment, Remote
from lab.diagnosis.explain import Diagnosis, Explanation, rules
from lab.errors import Stuck


def of_run(deployment: Deployment, dag_id: str, run_id: str | None) -> Explanation:
    """`run_id` is None for a run that is due and that the scheduler has yet to create."""
    return _with_lessons(deployment, rules.of_run(facts.for_run(deployment, dag_id, run_id)))


def of_dag(deployment: Deployment, dag_id: str) -> Explanation:
    return _with_lessons(deployment, rules.of_dag(facts.for_dag(deployment, dag_id)))


def gave_up(deployment: Deployment, dag_id: str, run_id: str | None, what: str) -> Stuck:
    """The error for a wait that ran out of time. It advises more time only if that may help."""
    state = facts.for_run(deployment, dag_id, run_id)
    explanation = _with_lessons(deployment, rules.of_run(state))
    return Stuck(what, evidence=str(explanation), next_step=rules.advice(state))


def _with_lessons(deployment: Deployment, explanation: Explanation) -> Explanation:
    lessons = {} if isinstance(deployment, Remote) else deployment.workspace.project.lessons

    def with_lesson(diagnosis: Diagnosis) -> Diagnosis:
        if lesson := lessons.get(diagnosis.topic or ""):
            return replace(diagnosis, lesson=lesson.name, heading=lesson.heading)
        return diagnosis

    return replace(explanation, diagnoses=tuple(map(with_lesson, explanation.diagnoses)))
