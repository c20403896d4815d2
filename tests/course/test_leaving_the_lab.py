"""docs/leaving-the-lab.md, held to the helpers and to the installed Airflow.

test_leaving_the_lab_live.py runs its rows.
"""

import importlib.util
import re
from pathlib import Path

import yaml

from lab import course
from lab.course.session import Airflow

PAGE = (course.home() / "docs" / "leaving-the-lab.md").read_text(encoding="utf-8")
AIRFLOW = Path(importlib.util.find_spec("airflow").submodule_search_locations[0])


def test_no_helper_is_missing():
    helpers = {f"af.{name}" for name in dir(Airflow) if not name.startswith("_")} - {"af.template"}
    reference = (course.home() / "docs" / "helpers.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (DAG|Run|Task) \|(.+)", reference, re.M)
    assert len(rows) == 3
    for result, row in rows:
        helpers |= {f"{result.lower()}.{name}" for name in re.findall(r"`\.(\w+)\(", row)}
    assert helpers - set(re.findall(r"`(\w+\.\w+)", PAGE)) == set()


def test_each_rest_call_is_in_airflows_openapi():
    file = AIRFLOW / "api_fastapi" / "core_api" / "openapi" / "v2-rest-api-generated.yaml"
    paths = yaml.load(file.read_bytes(), yaml.CSafeLoader)["paths"]
    calls = re.findall(r"`(GET|POST|PATCH|PUT|DELETE) (\S+)`", PAGE)
    assert calls
    for method, path in calls:
        path = path.replace("TASK", "RUN/taskInstances/{task_id}")
        path = path.replace("RUN", "/dags/{dag_id}/dagRuns/{dag_run_id}")
        assert method.lower() in paths[f"/api/v2{path}"], path


def test_each_name_in_bold_is_a_label_of_airflows_ui():
    files = (AIRFLOW / "ui" / "dist" / "i18n" / "locales" / "en").glob("*.json")
    labels = "".join(file.read_text(encoding="utf-8") for file in files)
    names = {name for bold in re.findall(r"\*\*(.+?)\*\*", PAGE) for name in bold.split(" → ")}
    assert names
    assert [name for name in names if f': "{name}"' not in labels] == []
