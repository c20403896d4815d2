"""What the lab serves. The course is one project, and a team's repository is another."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from lab.lesson import Lesson

# The names of Airflow's DAG bundles. The first is its own for `[core] dags_folder`.
DAGS_BUNDLE, ADDED_BUNDLE = "dags-folder", "added-in-the-lab"


@dataclass(frozen=True)
class Project:
    """Every path is absolute, and lies under `root` or under `state`."""

    root: Path
    dags: Path
    plugins: Path  # need not exist
    workdir: Path  # where tasks run
    state: Path  # for secrets and history
    added: Path  # where `add_dag` and `%%dag` put files: in `dags`, or in `personal`
    personal: Path | None = None  # for the learner's backups and progress; by default `state`
    data_variable: str = ""  # the environment variable that tells tasks their shared folder
    lessons: Mapping[str, Lesson] = field(default_factory=dict)  # by topic
    # Its root holds the course's lessons, its shop and its Compose files, which the lab may renew.
    # In any other project, the lab writes nothing outside `state` and `personal`.
    has_course: bool = True
    reads_settings: bool = False  # its own .env, airflow_settings.yaml and requirements.txt
    # Its code reaches no other machine unless that is allowed, and a trigger starts no schedule.
    is_gated: bool = False
    is_temporary: bool = False  # its state goes when the tests that it serves have ended

    @property
    def works_in_root(self) -> bool:
        return self.workdir == self.root

    def at(self, root: Path) -> "Project":
        def moved(path: Path) -> Path:
            return root / path.relative_to(self.root) if path.is_relative_to(self.root) else path

        return replace(
            self,
            root=root,
            dags=moved(self.dags),
            plugins=moved(self.plugins),
            workdir=moved(self.workdir),
            state=moved(self.state),
            added=moved(self.added),
            personal=self.personal and moved(self.personal),
        )
