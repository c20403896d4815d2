"""The entries, held to what the installed Airflow raises and to its source."""

import importlib.util
import json.encoder
import multiprocessing.process
import re
from functools import cache
from pathlib import Path
from string import Template

import pytest

import lab
from lab.diagnosis.catalogue import cause_of
from lab.diagnosis.catalogue.lookup import PLACEHOLDER, entries
from lab.diagnosis.topics import Topic
from tests.diagnosis.catalogue.older import OLDER_ERRORS
from tests.diagnosis.catalogue.snippets import SNIPPETS

SITE = Path(importlib.util.find_spec("airflow").submodule_search_locations[0]).parent
# Each of their exception classes must be explained or excused.
COVERED = [
    "airflow/sdk",
    "airflow/providers/standard",
    "airflow/providers/slack",
    "jinja2/exceptions.py",
    "slack_sdk/errors",
]
# Where the rest of the entries' words come from.
ALSO_QUOTED = [
    "airflow/api_fastapi/execution_api/routes",
    "airflow/dag_processing",
    "airflow/exceptions.py",
    "airflow/models/dagrun.py",
    "airflow/models/variable.py",
    "airflow/serialization",
    "airflow/utils/helpers.py",
    "jinja2",
    "slack_sdk/web/base_client.py",
    "slack_sdk/webhook",
    Path(lab.__file__).parent / "server",
    json.encoder.__file__,
    multiprocessing.process.__file__,
]
FROM_OPENSSL = ["CERTIFICATE_VERIFY_FAILED"]
EXCUSED = {
    "a signal to Airflow, which fails no task": """
        AirflowRescheduleException AirflowSkipException DagRunTriggerException
        DownstreamTasksSkipped TaskAwaitingInput TaskDeferred""",
    "raised by the author, who gives the reason": "AirflowFailException",
    "only a base class": """
        _AirflowExecuteWithInactiveAssetExecption AirflowExternalTaskSensorException
        SlackClientError TemplateError""",
    "handled inside Airflow, or outside the task's process": """
        _NotFullyPopulated NeverRaised NotPresentException ServerResponseError
        TaskAlreadyRunningError TaskLaunchError""",
    "its message names the place in the YAML file and the fault": """
        YamlDagBuildError YamlDagParseError""",
    "about Airflow's set-up, not a DAG": """
        AirflowConfigException AirflowPluginException InvalidCoordinatorError
        InvalidStatsNameException""",
    "from parts of slack_sdk that the provider does not use": """
        SlackClientConfigurationError SlackClientNotConnectedError SlackTokenRotationError""",
}


def source_of(places):
    paths = [SITE / place for place in places]
    files = [file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])]
    return "\n".join(file.read_text("utf-8") for file in files)


@cache
def quotable_source():
    """With string literals joined where they run over several lines."""
    return re.sub(r"""["']\n\s*f?["']""", "", source_of(COVERED + ALSO_QUOTED))


def test_every_exception_class_is_explained_or_excused():
    bases = dict(re.findall(r"^\s*class (\w+)\(([^)]*)\):", source_of(COVERED), re.M))

    classes = {name for name, base in bases.items() if re.search(r"(Error|Exception)\b", base)}
    while more := {name for name, base in bases.items() if base.split(",")[0] in classes} - classes:
        classes |= more
    explained = {kind for entry in entries() for kind in entry.types}
    excused = set(" ".join(EXCUSED.values()).split())
    assert classes - explained == excused


@pytest.mark.parametrize("snippet", SNIPPETS, ids=lambda snippet: snippet.name)
def test_a_mistake_gets_its_cause_and_its_fix_works(provoked, snippet):
    error = provoked[snippet.name]
    assert error
    cause = cause_of(error)
    assert (cause.rule if cause else "none") == snippet.rule, error
    if snippet.has_fix:
        assert provoked[f"{snippet.name}-fixed"] is None


@pytest.mark.parametrize("rule", OLDER_ERRORS)
def test_an_older_airflows_error_gets_the_same_cause(rule):
    assert cause_of(OLDER_ERRORS[rule]).rule == rule


def test_every_message_was_provoked_or_is_in_the_source(provoked):
    messages = [error.message for error in [*provoked.values(), *OLDER_ERRORS.values()] if error]
    patterns = [pair for entry in entries() for pair in entry.patterns.items()]
    matched = {wording for wording, pattern in patterns if any(map(pattern.search, messages))}
    unproven = [
        wording
        for wording in {wording for wording, _ in patterns} - matched
        if not all(
            part.strip(" '") in quotable_source() for part in PLACEHOLDER.split(wording)[::2]
        )
    ]
    assert unproven == FROM_OPENSSL


def test_every_function_was_passed_through_or_is_in_the_source(provoked):
    seen = {
        name
        for error in [*provoked.values(), *OLDER_ERRORS.values()]
        if error
        for name in error.functions
    }
    named = {name for entry in entries() for name in entry.through + entry.raised_in}
    assert [name for name in named - seen if f"def {name}(" not in quotable_source()] == []


def test_every_entry_can_be_worded():
    assert len({entry.rule for entry in entries()}) == len(entries())
    for entry in entries():
        assert entry.types or entry.messages or entry.through, entry.rule
        assert not entry.topic or entry.topic in list(Topic), entry.rule
        assert entry.fix.endswith((".", "$install")) and not entry.because.endswith("."), entry.rule
        template = Template(f"{entry.because} {entry.fix}")
        assert template.is_valid(), entry.rule
        for wording in entry.messages or [""]:
            known = {"package", "install", "again", *PLACEHOLDER.findall(wording)}
            known |= set(re.findall(r"\(\?P<(\w+)>", entry.code))
            assert set(template.get_identifiers()) <= known, entry.rule
