"""`run.values()` and `task.arguments()`, and what `explain` makes of them, on a real Airflow."""

import pytest

import lab
from tests.readback.told import SECRETS

pytestmark = pytest.mark.both_runtimes


def words(run, task):
    return [row.words for row in run.values(task)]


def test_a_list_that_a_template_made_a_string(told):
    run = told.run("values", "text")
    given, pulled, *variables = run.values("total")
    assert (given.name, given.value.type) == ("orders", "str")
    assert given.origin == """from the template "{{ ti.xcom_pull(task_ids='fetch') }}\""""
    assert (pulled.value.kind, pulled.origin) == ("list, 2 items", "in a template")
    assert [row.name for row in variables] == ["order", "orders"]
    explanation = run.explain()
    assert "On that line: order = '[' (str); orders = \"[{'loaves': 3}" in explanation
    assert "although the result of fetch is a list" in explanation
    assert "lab/server" not in run["total"].log().text  # the traceback is Airflow's own


def test_a_green_run_gives_its_facts_and_no_alarm(told):
    explanation = told.run("values", "text_repaired").explain()
    assert str(explanation).startswith("Nothing to explain")
    assert explanation.diagnoses == ()
    assert explanation.notes[-1] == (
        "total (after fetch) was given orders = [{'loaves': 3}, {'loaves': 4}] (list, 2 items), "
        "from the result of fetch; returned 7 (int)."
    )


def test_each_input_and_look_up_has_its_origin(told):
    run = told.run("values", "flow")
    rows = {row.name: row for row in run.values("mix")}
    assert {name: row.origin.rpartition("/")[2] for name, row in rows.items()} == {
        "trays": "from the result of weigh['trays']",
        "run_id": "from the run's context",
        "water": "the function's default",
        "params": "from the run's context",
        "the Variable 'told_absent'": "told_values.py, line 57, and there was none",
        "the XCom 'flour_kg' of weigh": "told_values.py, line 46",  # a helper, with a computed key
        "the Variable 'told_region'": "told_values.py, line 58, from the database",
        "": "",
    }
    assert rows[""].words == "returned (5, 'busan') (tuple, 2 items)"
    assert "mix got {'1': 'rye'} (dict, 1 key) as the XCom 'trays' of weigh" in run.explain()


def test_how_each_result_was_made(told):
    run = told.run("values", "flow")
    assert words(run, "lines")[-1].endswith(
        "'north' (str, 5 characters), only the last of the 2 lines that it printed"
    )
    assert words(run, "unstored")[-1].endswith("not stored, since `do_xcom_push` is False")
    assert words(run, "weigh")[1].endswith("from the dict that it returned, by `multiple_outputs`")
    assert words(run, "nap")[-1] == "returned None"  # after its deferral


def test_how_each_mapping_came_to_its_count(told):
    run = told.run("values", "mapping")
    counts = {row.task: row.words for row in run.values() if row.action == "is mapped"}
    assert counts == {
        "bake": "is mapped to 6 instances, one for every combination of the 3 items of `size` "
        "from sizes and the 2 items of `flour` in the DAG's code",
        "none": "is mapped to 0 instances, one for each of the 0 items from sizes__1",
        "shell": "is mapped to 2 instances, one for each of the 2 items in the DAG's code",
        "tray.bake": "is mapped to 3 instances, one for each of the 3 items of `size` from sizes",
    }
    assert "was given size = 2 (int), its item of the mapping" in words(run, "bake[5]")
    with pytest.raises(lab.NotFound, match="no task 'bak'"):
        run.values("bak")


def test_huge_and_hostile_values_fail_no_task_and_are_cut(told):
    run = told.run("values", "awkward")
    [huge] = run.values("huge")
    assert (run["huge"].state, huge.value.kind, len(huge.value.text)) == (
        "success",
        "dict, 2 keys",
        301,
    )
    assert [(row.name, row.value.text) for row in run.values("odd")] == [
        ("hangs", "<Hangs>"),
        ("raises", "[1]"),
        ("loop", "[[[[<list>]]]]"),
    ]
    assert "IndexError: list index out of range" in run.explain()


def test_no_secret_reaches_a_view_or_the_record_on_the_disk(told):
    run = told.run("values", "awkward")
    values = run.values("secret")
    assert "Login(user='baker', password='***')" in str(values)
    assert "'https://shop.example/?k=***'" in str(values)
    files = list(told.af.workspace.logs.glob("dag_id=told_awkward/*/.recorded-*/*"))
    texts = [str(values), values._repr_html_(), *(file.read_text() for file in files)]
    assert len(files) == 3
    assert [secret for secret in SECRETS if any(secret in text for text in texts)] == []


def test_a_secret_is_hidden_also_where_it_was_seen_before_its_name(told):
    values = told.run("values", "late_secret").values()
    files = told.af.workspace.logs.glob("dag_id=told_late_secret/*/.recorded-*/*")
    assert "bash_command = 'true -p ***'" in str(values)
    assert "the Variable 'told_region_code' = '***'" in str(values)
    assert not any(secret in file.read_text() for file in files for secret in SECRETS)


def test_an_operator_can_be_pickled_for_a_python_that_lacks_the_lab(told):
    assert list(told.run("values", "pickled")["pickles"].xcom()) == [[], True]


def test_a_breakpoint_is_explained_with_a_command_that_stops_there(told):
    run = told.run("values", "breakpoint")
    [diagnosis] = run.explain().diagnoses
    assert diagnosis.rule == "breakpoint"
    words = diagnosis.fix.split("`")[1].split()
    assert words == ["lab", "airflow", "tasks", "test", "told_breakpoint", "stops", run.run_id]


def test_any_operators_arguments_come_with_its_own_sentences(told):
    run = told.run("values", "arguments")
    knead, shell = run["knead"].arguments(), run["shell"].arguments()
    assert [row[:3] for row in knead.rows] == [
        ("minutes", "10", "given"),
        ("bowl", "'glass'", "from default_args"),
        ("owner", "'bakery'", "from default_args"),
        ("rest_first", "False", "default"),
    ]
    assert knead["minutes"].about == "How long to knead, not to rest. As in `2 * 5 *`, or `**`."
    assert knead["rest_first"].about.endswith("kneaded. Cold dough tears without a rest.")
    assert (shell["append_env"].value.text, shell["append_env"].origin) == ("False", "default")
    assert "does not inherit the current process environment" in shell["append_env"].about
    assert "In knead, `rest_first` is False, by default" in run.explain()
    with pytest.raises(lab.BadInput, match="No worker has run none"):
        told.run("values", "mapping")["none"].arguments()


def test_a_switch_for_an_argument_that_was_given_is_named(told):
    assert "In shell, `append_env` is False, by default" in told.run("values", "env").explain()


def test_a_value_stays_text_in_html(told):
    run = told.run("values", "env")
    for view in (run.values(), run["shell"].arguments(), run.explain()):
        assert "&lt;b&gt;north" in view._repr_html_()
        assert "<b>north" not in view._repr_html_()
