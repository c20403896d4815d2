"""The place in a project's notebooks to which a finding or an explanation points."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lesson:
    """Where a topic is taught."""

    name: str  # the notebook's file name, without its ending
    heading: str
