import pytest
from playwright.sync_api import expect, sync_playwright

from tests.notebook.learner import MINUTE


@pytest.fixture
def page(chromium, tmp_path, monkeypatch):
    """A tab of Chromium, for a JupyterLab that has none of this user's settings."""
    monkeypatch.setenv("BROWSER", "true")  # the test brings its own
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))  # so no notebook is trusted
    # Draw every cell, and not only those in sight.
    settings = tmp_path / "config/lab/user-settings/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        context = browser.new_context(
            viewport={"width": 1366, "height": 768}, timezone_id="Asia/Seoul"
        )
        context.set_default_timeout(MINUTE)
        expect.set_options(timeout=MINUTE)
        yield context.new_page()
        for number, tab in enumerate(context.pages):
            tab.screenshot(path=tmp_path / f"last-{number}.png")
        print(f"The tabs at the end: {tmp_path}/last-*.png")
        browser.close()
