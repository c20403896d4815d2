"""Records the facts that an Airflow does not give, so that an explanation can name them."""

from collections.abc import Callable
from dataclasses import replace

from lab.diagnosis.explain.facts import Facts
from lab.diagnosis.explain.records import Gap
from lab.errors import Refused, ServerError


def noted(facts: Facts, *gaps: Gap) -> Facts:
    return replace(facts, gaps=tuple(dict.fromkeys([*facts.gaps, *gaps])))


def extended(facts: Facts, gap: Gap, extend: Callable[[], Facts]) -> Facts:
    """The result of `extend`, or the same facts with a gap if Airflow refuses or fails."""
    try:
        return extend()
    except (Refused, ServerError):
        return noted(facts, gap)
