"""The terminal inside JupyterLab, where several lessons send the learner."""

import json
from urllib.parse import urlsplit

import httpx
import pytest
import websocket

from lab.notebook import jupyterlab


@pytest.mark.slow
def test_lab_and_airflow_both_mean_this_workspace(af, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", "/bin/bash")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    with jupyterlab.serving(af.workspace, open_browser=False) as server:
        where = urlsplit(server.url)
        made = httpx.post(f"http://{where.netloc}/api/terminals?{where.query}", trust_env=False)
        terminal = websocket.create_connection(
            f"ws://{where.netloc}/terminals/websocket/{made.json()['name']}?{where.query}",
            timeout=120,
            http_no_proxy=[where.hostname],
        )
        typed = "lab status --json; airflow config get-value core dags_folder; exit\n"
        terminal.send(json.dumps(["stdin", typed]))
        shown = ""
        while (message := json.loads(terminal.recv()))[0] != "disconnect":
            shown += message[1] if message[0] == "stdout" else ""
        terminal.close()
    assert f'"url": "{af.url}"' in shown
    assert str(af.workspace.dags) in shown
    assert not (tmp_path / "airflow").exists()
