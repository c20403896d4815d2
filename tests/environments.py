"""Labs other than the one under test: earlier releases, and a copy of this checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import nbformat
from filelock import FileLock

from lab import course
from tests.tiers import lacks, program

RELEASE = "3648a7ab48b0846a053d0dc29bd9b58cbb5647f4"
WITH_STATE_INSIDE = "5046d6f2d3ee6d20ee600721ad35a6ab8b16c75d"  # 0.3.0
RELEASED_PYTHONS = ">=3.11,<3.14"
LAB_COMMAND = """#!/bin/sh
exec "$(dirname "$0")/python" -P -c 'from lab.cli import main; main()' "$@"
"""


def git(folder, *args):
    who = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    return subprocess.check_output([program("git"), *who, *args], cwd=folder, text=True)


def commit(folder):
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=work")


def unpack_release(folder, commit=RELEASE):
    command = [program("git"), "archive", commit]
    archive = subprocess.run(command, cwd=course.home(), capture_output=True)
    if archive.returncode:
        lacks("an earlier release's commit: in a shallow clone, run `git fetch --unshallow`")
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


def install_release(commit):
    """The folder of an earlier release's programs, with the packages of its own lock.

    It is kept in build/, since a commit never changes. Mark a test that calls this `wheel`.
    """
    source = course.home() / "build" / "releases" / commit[:7]
    programs = source / ".venv" / "bin"
    source.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(source.with_suffix(".lock")):
        if not (programs / "lab").exists():
            shutil.rmtree(source, ignore_errors=True)
            unpack_release(source, commit)
            uv = [sys.executable, "-m", "uv", "--quiet", "--system-certs", "--no-python-downloads"]
            python = sys.executable if sys.version_info < (3, 14) else RELEASED_PYTHONS
            if subprocess.run([*uv, "venv", "--python", python, programs.parent]).returncode:
                lacks(f"a Python {RELEASED_PYTHONS}, for an earlier release")
            install = ["pip", "install", "--python", programs / "python", "--require-hashes"]
            subprocess.run([*uv, *install, "-r", source / "requirements/lab.txt"], check=True)
            _add_lab(programs.parent, source)
    return programs


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_checkout(folder):
    """What a clone would hold if everything were committed now."""
    names = git(course.home(), "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in names.split("\0"):
        if (course.home() / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(course.home() / name, folder / name)
    return folder


def make_venv(source):
    """Give a source tree a .venv with its own `lab`, and the other packages of this Python.

    Installing them again would take a minute. Returns the folder of its programs.
    """
    made = source / ".venv"
    venv.create(made, symlinks=True)
    _add_lab(made, source, sysconfig.get_path("purelib"))
    for name in ("bin/ruff", "etc", "share"):  # found by their place beside Python
        (made / name).symlink_to(Path(sys.prefix, name))
    return made / "bin"


def _add_lab(environment, *import_folders):
    [packages] = environment.glob("lib/python*/site-packages")
    (packages / "lab.pth").write_text("".join(f"{folder}\n" for folder in import_folders))
    (environment / "bin/lab").write_text(LAB_COMMAND)
    (environment / "bin/lab").chmod(0o755)


def run_in_editor(file, line_end="\n"):
    """Leaves a notebook as JupyterLab saves it after Shift+Enter in every cell."""
    notebook = nbformat.read(file, as_version=4)
    notebook.metadata.language_info = {"name": "python", "version": "3.12.1"}
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type == "code":
            cell.execution_count = number
            cell.outputs = [nbformat.v4.new_output("stream", text="my own run")]
    notebook.cells.append(nbformat.v4.new_code_cell())
    file.write_text(nbformat.writes(notebook), encoding="utf-8", newline=line_end)


def type_in(file, words):
    notebook = nbformat.read(file, as_version=4)
    notebook.cells[0].source += f"\n\n{words}"
    nbformat.write(notebook, file)
