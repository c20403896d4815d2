"""The real `airflow` command."""

import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lab.client import freshness
from lab.display import View
from lab.display.text import clip
from lab.errors import BadInput, Stuck
from lab.runtime import Runtime
from lab.runtime.local import Local
from lab.workspace.redact import redactor

if TYPE_CHECKING:
    from lab.diagnosis.scanner import Translation

# A second one beside the lab's would fight over the database, and listen on every interface.
SERVERS = ("api-server", "scheduler", "dag-processor", "triggerer", "standalone", "webserver")
LOG_LINE = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z \[(?:info|debug|warning) *\].*\n?", re.M)
# From a task, its hooks or its DAG file, as under `tasks test`.
TASK_LINE = re.compile(r"^\S+Z \[\w+ *\] (.*?) +\[(?:airflow\.task|unusual_prefix_).*", re.M)
TRACEBACK = re.compile(r"^Traceback \(most recent call last\):\n(?: .*\n)+", re.M)


@dataclass(frozen=True, repr=False)
class CommandResult(View):
    """A command that fails is a result too: see `exit_code`."""

    command: str
    exit_code: int
    stdout: str
    stderr: str

    template = "command"

    def __contains__(self, words: str) -> bool:
        return words in self.stdout or words in self.stderr

    @property
    def gist(self) -> str:
        """The output without Airflow's own log lines and stack frames."""
        text = TASK_LINE.sub(r"\1", self.stdout + self.stderr)
        text = TRACEBACK.sub("", LOG_LINE.sub("", text))
        return clip("\n".join(line.rstrip() for line in text.strip("\n").splitlines()), 10_000)

    def __str__(self) -> str:
        ending = f"(exit code {self.exit_code})" if self.exit_code or not self.gist else ""
        return "\n".join(filter(None, [f"$ {self.command}", self.gist, ending]))


def split(command: str | Sequence[str]) -> list[str]:
    """The arguments of a command as pasted, with or without its first word. No shell is used."""
    try:
        args = shlex.split(command.replace("\\\n", " ")) if isinstance(command, str) else [*command]
    except ValueError as error:
        raise BadInput(
            "The command cannot be split into words.",
            evidence=str(error),
            next_step="Close every quote.",
        ) from None
    return args[1:] if args[:1] == ["airflow"] else args


def translate(args: Sequence[str]) -> "Translation | None":
    """Today's form of an old backfill command. None for any other command."""
    if "backfill" not in args:
        return None
    from lab.diagnosis import scanner  # here, since it takes as long to load as a command to run

    return scanner.old_command(args)


def prepare(local: Local, args: Sequence[str]) -> None:
    """Refuse what must not run, and clear the way for what may."""
    if args and args[0] in SERVERS and not {"-h", "--help"} & set(args):
        raise BadInput(
            f"`airflow {args[0]}` starts a server, and the lab runs Airflow's servers for you.",
            next_step="See them with `lab status`, and read their output with `lab logs`.",
        )
    freshness.before_command(local, args)
    local.api.backfills.close_finished()


def run(
    local: Local, runtime: Runtime, args: Sequence[str], timeout: float
) -> "CommandResult | Translation":
    if translation := translate(args):
        return translation
    prepare(local, args)
    command = shlex.join(["airflow", *args])
    try:
        done = runtime.cli(args, timeout)
    except subprocess.TimeoutExpired:
        raise Stuck(
            f"`{command}` had not ended after {timeout:g} s.",
            next_step="Give it longer, as in `af.cli(..., timeout=600)`.",
        ) from None
    clean = redactor(local.workspace)
    return CommandResult(clean(command), done.returncode, clean(done.stdout), clean(done.stderr))
