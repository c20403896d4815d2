"""Writes notebooks/pictures/ui-*.png from a temporary Airflow of the locked version."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Error, sync_playwright

import lab
from lab import course
from lab.course.layout import workspace_at
from lab.display.status import no_notices
from lab.teaching import scratch
from tools.screenshots.camera import Camera, UnfitPicture
from tools.screenshots.scenes import SCENES


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.screenshots", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default, all: {', '.join(SCENES)}")
    parser.add_argument("--out", type=Path, default=course.home() / "notebooks" / "pictures")
    parser.add_argument(
        "--chromium", default=shutil.which("chromium") or shutil.which("chromium-browser")
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in SCENES]:
        parser.error(f"there is no picture {unknown[0]}. Choose from: {', '.join(SCENES)}")
    if not options.chromium:
        parser.error("Chromium is not on the PATH. Name the program with --chromium")
    options.out.mkdir(parents=True, exist_ok=True)
    if failed := take(options.names or list(SCENES), options.out, options.chromium):
        sys.exit(f"Not taken: {', '.join(failed)}. Update them in tools/screenshots/scenes.py.")


def take(names: list[str], out: Path, chromium: str) -> list[str]:
    """Returns the names that failed. One failure does not stop the rest, so all show at once."""
    failed = []
    with (
        scratch.running_copy(workspace_at(course.home()), on="embedded") as workspace,
        sync_playwright() as playwright,
        no_notices(),
    ):
        af = lab.start(workspace.root)
        camera = Camera(playwright.chromium.launch(executable_path=chromium), af)
        for name in names:
            try:
                picture = SCENES[name](af, camera)
            except (Error, UnfitPicture) as error:
                seen = Path(tempfile.mkdtemp(prefix="lab-screenshot-"), f"{name}.png")
                camera.page.screenshot(path=seen)
                print(f"{name}: {error}\nThe page as it was: {seen}", file=sys.stderr)
                failed.append(name)
            else:
                (out / f"{name}.png").write_bytes(picture)
                print(f"{name}.png: {len(picture) / 1000:.0f} kB", flush=True)
    return failed


if __name__ == "__main__":
    main()
