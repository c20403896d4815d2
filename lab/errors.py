"""Everything that the lab raises.

LabError
├── BadInput            an argument or a file that cannot be used as given
│   ├── NotFound        no such DAG, task, XCom key, exercise...
│   └── DagImportError  Airflow could not load a DAG file
├── Refused             Airflow understood the request and said no
│   └── Forbidden       the login's role does not allow it
├── Stuck               a wait that cannot succeed, or that ran out of time
└── LabFault            the lab's own trouble, never the learner's mistake
    ├── NotRunning      no Airflow to talk to
    └── ServerError     Airflow's API server failed at a request
"""

import difflib
from collections.abc import Iterable

from lab.masking import mask

MAX_NAMES_LISTED = 12
# Next steps that several errors share.
START = "Run `af = lab.start()` in a notebook, or `lab up` in a terminal."
REINSTALL = "Reinstall the lab. In a checkout: delete .venv, then run `make install`."


class LabError(Exception):
    """Says what happened, the evidence for it, and the next step.

    `scan` is what `lab.scan` found in the file at fault. A notebook shows it in its own view.
    """

    def __init__(
        self, what: str, *, evidence: str = "", next_step: str, scan: object = None
    ) -> None:
        self.what, self.evidence, self.next_step = map(mask, (what, evidence, next_step))
        super().__init__(self.what)
        self.scan = scan

    @property
    def all_evidence(self) -> str:
        return f"{self.evidence}\n\n{self.scan}" if self.scan else self.evidence

    def __str__(self) -> str:
        return self._text(self.all_evidence)

    def _text(self, evidence: str) -> str:
        lines = [f"  {line}".rstrip() for line in evidence.splitlines()]
        return mask("\n".join([self.what, *lines, f"Next: {self.next_step}"]))

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback through the lab's own code."""
        return f"{type(self).__name__}: {self._text(self.evidence)}".splitlines()


class BadInput(LabError):
    """An argument or a file that cannot be used as given."""


class NotFound(BadInput):
    """Nothing has the name that was asked for."""


class DagImportError(BadInput):
    """Airflow could not load a DAG file."""


class Refused(LabError):
    """Airflow understood the request and said no."""


class Forbidden(Refused):
    """The role of the login does not allow the request."""


class Stuck(LabError):
    """A wait that cannot succeed, or that ran out of time."""


class LabFault(LabError):
    """The lab's own trouble, never the learner's mistake."""


class NotRunning(LabFault):
    """There is no Airflow to talk to."""


class ServerError(LabFault):
    """Airflow's API server failed at a request."""

    status: int | None = None  # of its reply


def not_found(kind: str, name: object, known: Iterable[str], where: str = "") -> NotFound:
    """The error for an unknown name, which suggests the nearest known one."""
    names = sorted(set(known))
    listed = ", ".join(names[:MAX_NAMES_LISTED])
    if len(names) > MAX_NAMES_LISTED:
        listed += f" and {len(names) - MAX_NAMES_LISTED} more"
    # A task inside a group is "group.task", which is far from "task" by spelling alone.
    nearest = [known for known in names if known.endswith(f".{name}")]
    nearest += difflib.get_close_matches(str(name), names, n=1)
    if nearest:
        next_step = f"Did you mean {nearest[0]!r}?"
    else:
        next_step = "Use one of those names." if names else f"Check that the {kind} was created."
    return NotFound(
        f"There is no {kind} {name!r}{f' {where}' if where else ''}.",
        evidence=f"Known: {listed or 'none'}",
        next_step=next_step,
    )
