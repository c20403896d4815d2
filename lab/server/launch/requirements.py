"""Refuses to start on an Airflow that lacks something that the lab cannot do without."""

import functools
import os
import sys
from collections.abc import Sequence

from lab.server import compat

UNMET = os.EX_CONFIG  # the exit code, at which the launcher stops every component


@functools.cache
def check() -> None:
    """Call before any DAG code runs. Ends this process if a requirement is not met."""
    for purpose, targets in _required().items():
        if problem := compat.first_missing(targets):
            print(
                f"The lab cannot start on Airflow {compat.version()}, since it cannot {purpose} "
                f"there: {problem}. Install the versions that the lab's requirements name.",
                flush=True,
            )
            sys.stderr.flush()
            raise SystemExit(UNMET)


def _required() -> dict[str, Sequence[str]]:
    from lab.server.guards import repository, secret_record, slack
    from lab.server.parsing import hooks
    from lab.server.testing import running_triggers

    return {
        "keep messages from the real Slack": slack.TARGETS,
        "mask the secrets of connections": secret_record.TARGETS,
        "keep a repository's code from other machines": repository.targets(),
        "follow what the DAG processor reads": hooks.TARGETS,
        "follow what the triggerer runs": [running_triggers.UPDATE_TRIGGERS],
    }
