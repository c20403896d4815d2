"""`explain()` of a check's run, as a verdict shows it."""

import re
from collections.abc import Collection
from dataclasses import replace

from lab.client import run_lists
from lab.client.runs import Run
from lab.diagnosis.explain import Explanation

RUN_VARIABLE = re.compile(r"(?<=`)run(?=[.\[])")


def of(run: Run, planned: Collection[str] = ()) -> Explanation | None:
    """None if it has nothing to say. `planned` are the tasks that the check made fail."""
    explanation = run.explain()
    own = [each for each in explanation.diagnoses if each.failed_task not in planned]
    # The notes of such a run are mostly about the planned failure.
    notes = () if planned else explanation.notes
    if not (own or notes):
        return None

    # The advice calls the run `run`. In the learner's notebook, that is some other run.
    ids = [record.run_id for record in run_lists.listing(run._deployment.api, run.dag_id)]
    call = f'af.dag("{run.dag_id}").runs()[{ids.index(run.run_id)}]'

    def named(text: str) -> str:
        return RUN_VARIABLE.sub(call, text)

    return replace(
        explanation,
        diagnoses=tuple(replace(each, fix=named(each.fix)) for each in own),
        notes=tuple(map(named, notes)),
        is_clear=False,  # "no problem was found" would contradict the verdict
    )
