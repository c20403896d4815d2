"""Proves an exercise: its starter fails, its solution passes, and so do its known answers."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from lab.display.status import no_notices
from lab.errors import LabError
from lab.exercises import Verdict, exercise
from lab.teaching.answers import EDITS, EXPECT, Answer
from lab.workspace import Workspace

MAX_SIDE_BY_SIDE = 4  # more would wait for Airflow's workers


class ProofFailed(LabError):
    """An answer to an exercise got another verdict than it should."""


def check(workspace: Workspace, answer: Answer) -> Verdict:
    """The verdict on an answer. Afterwards the exercise has its starter again."""
    tried = exercise(answer.exercise, workspace.root)
    try:
        # Unedited, a starter is "not started", and its check would never run.
        tried.path.write_bytes(answer.code + b"\n# a thought\n")
        return tried.check()
    finally:
        with no_notices():  # they would call the answer an edit of the user's
            tried.reset()


@contextlib.contextmanager
def checking(
    workspace: Workspace, answers: Iterable[Answer]
) -> Iterator[Callable[[Answer], Verdict]]:
    """Check exercises side by side, and each one's answers in turn. Gives an answer's verdict."""
    by_exercise = defaultdict(list)
    for answer in answers:
        by_exercise[answer.exercise].append(answer)

    def check_all(name: str) -> dict[Answer, Verdict]:
        return {answer: check(workspace, answer) for answer in by_exercise[name]}

    pool = ThreadPoolExecutor(min(MAX_SIDE_BY_SIDE, os.cpu_count() or 1))
    try:
        longest_first = sorted(by_exercise, key=lambda name: -len(by_exercise[name]))
        jobs = {name: pool.submit(check_all, name) for name in longest_first}
        yield lambda answer: jobs[answer.exercise].result()[answer]
    finally:
        pool.shutdown(cancel_futures=True)


def require_right_verdict(answer: Answer, verdict: Verdict) -> None:
    def failed(what: str, next_step: str) -> ProofFailed:
        return ProofFailed(f"{answer} {what}.", evidence=str(verdict), next_step=next_step)

    if verdict.verdict == "lab_fault":
        raise failed("could not be checked", "If the error is in check.py, fix it there.")
    if answer.should_pass:
        if not verdict.passed:
            raise failed("should pass, and does not", "Fix that answer, or check.py.")
    elif verdict.verdict != "not_yet":
        raise failed("should fail, and does not", "Make check.py try what this answer gets wrong.")
    elif answer.name != "starter.py":
        if not answer.expect:
            advice = f'Begin its file `{EXPECT}WORDS`. In {EDITS}, give it `expect = "WORDS"`.'
            raise failed("does not say which verdict it expects", advice)
        if answer.expect not in str(verdict):
            raise failed(
                f"should be told {answer.expect!r}, and is not", "Correct those words, or check.py."
            )
