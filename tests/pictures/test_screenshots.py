"""The screenshots of Airflow's UI, and the script that takes them."""

import struct
import subprocess
import sys

import pytest

from lab import course
from tools.screenshots.camera import MAX_BYTES
from tools.screenshots.scenes import SCENES

PICTURES = course.home() / "notebooks" / "pictures"
PALETTE = 3  # a PNG's color type


def require_all_scenes(folder):
    files = sorted(folder.glob("ui-*.png"))
    assert {file.stem for file in files} == set(SCENES)
    for file in files:
        data = file.read_bytes()
        width, height, _, color_type = struct.unpack(">IIBB", data[16:26])
        assert (color_type, len(data) <= MAX_BYTES) == (PALETTE, True), file.name
        # A notebook is about 900 pixels wide, so a wider picture is scaled down.
        assert 800 <= width <= 1250 and 200 <= height <= 1000, file.name


def test_each_committed_screenshot_is_one_that_the_script_takes():
    require_all_scenes(PICTURES)


@pytest.mark.release
def test_the_script_finds_all_that_it_marks_in_the_locked_airflow(cold_start, chromium, tmp_path):
    command = [sys.executable, "-m", "tools.screenshots", "--out", tmp_path, "--chromium", chromium]
    done = subprocess.run(command, cwd=course.home(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    require_all_scenes(tmp_path)
