"""Pools, which limit how many tasks run at once."""

import shlex
from dataclasses import dataclass

from lab.client import ids
from lab.display import View
from lab.display.text import count
from lab.errors import BadInput
from lab.runtime.local import Local
from lab.runtime.project_settings.records import MAX_SLOTS

UNLIMITED = -1
MAX_NAME_LENGTH = 256


@dataclass(frozen=True, repr=False)
class Pool(View):
    name: str
    slots: int
    url: str  # of the page in Airflow's UI

    template = "setting"

    @property
    def command(self) -> str:
        description = ""  # the command requires one
        return shlex.join(["airflow", "pools", "set", self.name, str(self.slots), description])

    def __str__(self) -> str:
        size = "no limit" if self.slots == UNLIMITED else count(self.slots, "slot")
        return f"Pool {self.name} has {size}."


def save(local: Local, name: str, slots: int) -> Pool:
    ids.check_name("a pool's name", name, MAX_NAME_LENGTH)
    if type(slots) is not int or not UNLIMITED <= slots <= MAX_SLOTS:
        raise BadInput(
            f"A pool cannot have {slots!r:.80} slots.",
            next_step="Give a whole number, such as 2. 0 lets no task run, and -1 means no limit.",
        )
    local.api.settings.save("pools", [{"name": name, "slots": slots}])
    return Pool(name, slots, local.api.ui("/pools"))
