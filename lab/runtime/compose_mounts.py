"""The folders that the containers share with this machine, and the user who may write to them."""

import os
import stat
from dataclasses import replace
from pathlib import Path, PurePosixPath

from lab.errors import BadInput
from lab.runtime import docker
from lab.workspace import CONTAINER_ROOT, STATE_NAME, Workspace, bundled

IMAGE_USER = 50_000  # as in the Dockerfile


def in_container(workspace: Workspace, path: Path) -> PurePosixPath:
    """The containers see a state folder outside the project as its .lab/."""
    if path.is_relative_to(workspace.root):
        return CONTAINER_ROOT / path.relative_to(workspace.root)
    return CONTAINER_ROOT / STATE_NAME / path.relative_to(workspace.private)


def layout(workspace: Workspace) -> Workspace:
    """The workspace as the containers see it."""
    state = Path(in_container(workspace, workspace.private))
    return Workspace(replace(workspace.project.at(Path(CONTAINER_ROOT)), state=state))


def workdir(workspace: Workspace) -> Path | None:
    """The project's working directory. One in the state folder, among secrets, is not shared."""
    folder = workspace.project.workdir
    return None if folder.is_relative_to(workspace.private) else folder


def volumes(workspace: Workspace) -> list[str]:
    """In Compose's syntax. Each replaces any in docker-compose.yaml that has the same target."""

    def bind(folder: Path, options: str, over: Path | None = None) -> str:
        source = os.path.join(".", workspace.shown(folder))  # noqa: PTH118 (a Path drops the dot)
        return f"{source}:{in_container(workspace, over or folder)}:{options}".replace("$", "$$")

    writable = [workspace.logs, workspace.data, *filter(None, [workdir(workspace)])]
    read_only = [
        f for f in (*workspace.dag_folders, workspace.project.plugins) if f not in writable
    ]
    mounts = [bind(folder, "ro,z") for folder in read_only if folder.is_dir()]
    mounts += [bind(folder, "z") for folder in writable]
    if cover := _cover(workspace):
        mounts.append(bind(cover, "ro,z", over=workspace.personal))
    return mounts


def _cover(workspace: Workspace) -> Path | None:
    """A folder with no files, to mount over the lab's folder in the working directory."""
    folder = workdir(workspace)
    shown = folder and workspace.personal.is_relative_to(folder)
    return workspace.private / "compose" / "cover" if shown else None


def share(workspace: Workspace, image: str) -> str:
    """Make the folders that both sides write, and give the user who may do so in a container.

    Left to Docker, a missing folder would be made for root.
    """
    added = workspace.dag_folders[1:]  # in .lab/
    for folder in filter(None, (workspace.logs, workspace.data, workdir(workspace), *added)):
        folder.mkdir(parents=True, exist_ok=True)
    if cover := _cover(workspace):
        for folder in (workspace.logs, workspace.data, *added):
            top = in_container(workspace, workspace.personal)
            (cover / in_container(workspace, folder).relative_to(top)).mkdir(
                parents=True, exist_ok=True
            )
    if os.getuid() != 0:
        user = f"{os.getuid()}:{os.getgid()}"
        # Rootless Docker, and Docker Desktop for Linux, map this user to a container's root.
        return "0:0" if _owner_seen_by(user, workspace.data, image) == "0" else user
    # Root can write anyone's files, so the image's own user gets these.
    for folder in (workspace.logs, workspace.data):
        for path in (folder, *folder.rglob("*")):
            os.lchown(path, IMAGE_USER, IMAGE_USER)
    if (root := workdir(workspace)) and not root.stat().st_mode & stat.S_IROTH:
        raise _unreadable(root, f"`chmod a+rx` on {root}")
    read_only = (*workspace.dag_folders, workspace.project.plugins, bundled.PACKAGE)
    for folder in filter(Path.is_dir, read_only):
        _make_readable(folder, workspace.added)
    return f"{IMAGE_USER}:{IMAGE_USER}"


def _owner_seen_by(user: str, folder: Path, image: str) -> str:
    source = str(folder).replace('"', '""')  # Docker reads this option as a line of CSV
    options = ["--rm", "--network=none", f"--user={user}", "--entrypoint=stat"]
    options.append(f'--mount=type=bind,"source={source}",target=/shared')
    return docker.run("run", *options, image, "--format=%u", "/shared").stdout.strip()


def _make_readable(folder: Path, added: Path) -> None:
    """Give the image's user the private files that the lab copied in, and refuse any others."""
    for path in (folder, *folder.rglob("*")):
        hidden = any(
            step.startswith((".", "__pycache__")) for step in path.relative_to(folder).parts
        )
        found = path.lstat()
        if hidden or found.st_mode & stat.S_IROTH or found.st_uid == IMAGE_USER:
            continue
        if path.is_relative_to(added):
            os.lchown(path, IMAGE_USER, IMAGE_USER)
        else:
            raise _unreadable(path, f"`chmod -R a+rX` on {folder}")


def _unreadable(path: Path, command: str) -> BadInput:
    return BadInput(
        f"Airflow's containers could not read {path}.",
        evidence="The containers do not run as root, so they read only world-readable files.",
        next_step=f"Run {command}, then try again.",
    )
