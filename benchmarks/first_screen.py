"""From `make lab`, already installed, to a lesson that can be read in Chromium."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.figures import Figures
from benchmarks.sides import Lab, fresh

CHECKOUT = Path(__file__).parents[1]
TIMEOUT = 120


def measure(figures: Figures) -> None:
    """A learner's first time: a new workspace, and nothing in the browser's cache."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        raise RuntimeError("Chromium is not installed.")
    subprocess.run(["make", "--silent", "install"], cwd=CHECKOUT, check=True)  # not timed
    with fresh(Lab) as side, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.set_default_timeout(TIMEOUT * 1000)
        root = side.workspace.root
        for name in ("Makefile", "tools", ".venv"):
            (root / name).symlink_to(CHECKOUT / name)
        # The lab opens this script as its browser, so the page is asked for no sooner than usual.
        browser, opened = root / "browser", root / "opened"
        browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
        browser.chmod(0o755)
        opened.touch()
        own = {"BROWSER": browser, "JUPYTER_CONFIG_DIR": root / ".jupyter"}
        own["JUPYTER_DATA_DIR"] = root / ".jupyter" / "data"
        started = time.perf_counter()
        with subprocess.Popen(
            ["make", "lab"],
            cwd=root,
            env=os.environ | {name: str(path) for name, path in own.items()},
            stdout=subprocess.DEVNULL,
            process_group=0,
            # A background job inherits "ignore Ctrl-C".
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as make:
            try:
                while not (address := opened.read_text().strip()):
                    if make.poll() is not None or time.perf_counter() - started > TIMEOUT:
                        raise RuntimeError("`make lab` opened no browser.")
                    time.sleep(0.02)
                figures.add("`make lab` to opening the browser", "s", time.perf_counter() - started)
                _read(page, address)
                figures.add("`make lab` to a readable lesson", "s", time.perf_counter() - started)
                side.start()  # waits for Airflow, as the lesson's first cell does
                figures.add("`make lab` to that and Airflow", "s", time.perf_counter() - started)
            finally:
                if make.poll() is None:
                    os.killpg(make.pid, signal.SIGINT)  # as a terminal does


def _read(page: Page, address: str) -> None:
    """Until the lesson's title is drawn, and JupyterLab's splash screen no longer covers it."""
    page.goto(address, wait_until="commit")
    page.wait_for_url("http://**/lab/**", wait_until="commit")
    page.wait_for_function(
        """() => document.querySelector(".jp-Notebook .jp-RenderedMarkdown h1")?.checkVisibility()
            && !document.querySelector("#jupyterlab-splash")""",
        polling=50,
    )
