"""Code that has no effect, and code much like it that works."""

import textwrap

import pytest

from lab import scan
from lab.diagnosis.scanner import Effect
from lab.diagnosis.scanner.rules import RULE_NAMES
from lab.diagnosis.source import no_effect, parse

HEAD = """\
import os
from collections import defaultdict
from functools import partial
from types import SimpleNamespace
from airflow.sdk import DAG, BaseNotifier, TaskGroup, dag, task
from airflow.providers.slack.notifications.slack_webhook import SlackWebhookNotifier as Slack
from airflow.providers.standard.operators.bash import BashOperator as Bash
from airflow.providers.standard.operators.empty import EmptyOperator as Empty
from airflow.providers.standard.operators.python import PythonOperator as Py
"""
OPEN = "with DAG('d') as d:\n"
BAKE = "Bash(task_id='bake', bash_command='true'%s)"
A_DAG = f"{OPEN} {BAKE % ''}\n"
WITH_ARGS = f"with DAG('d', default_args=args) as d:\n {BAKE % ''}\n"
ALERT = "def alert(context): print(context)\n"
NOTIFIER = "Slack(slack_webhook_conn_id='slack', text='cold')"


def bake(arguments, dag=""):
    return f"with DAG('d'{dag}) as d:\n t = {BAKE % f', {arguments}'}\n"


def two_tasks(top, first, second, after=""):
    """A line of `first` and of `second` ends at a semicolon."""
    bodies = [textwrap.indent(body.replace("; ", "\n"), " ") for body in (first, second)]
    return (
        f"{top}\n@task\ndef count():\n{bodies[0]}\n@task\ndef report(given=None):\n{bodies[1]}\n"
        f"{OPEN} count() >> report()\n{after}"
    )


SETS = "global n; n = 12"
SETS_HERE = "global n; n = 12 #!"

# Each has exactly one finding, on the line that is marked with "#!".
FLAGGED = {
    "unused-default-args": [
        "default_args = {'retries': 2} #!\n" + A_DAG,
        "DEFAULT_ARGS: dict = dict(retries=2) #!\n@dag\ndef d(): ...\nd()",
        ALERT + "common = {'on_failure_callback': alert} #!\n" + A_DAG,
        "default_args = {'retries': 2} #!\ndefault_args['pool'] = 'oven'\n" + A_DAG,
        "default_args = {'owner': 'a', 'retries': 2} #!\nDAG('d', tags=[default_args['owner']])",
        "default_args = {'retries': 2} #!\nDAG('d', params=default_args)",
        "default_args = {'retries': 2} #!\n@dag()\ndef d(default_args=default_args): ...\nd()",
        "def make():\n default_args = {'retries': 2} #!\n return DAG('d')\nglobals()['d'] = make()",
    ],
    "late-default-args": [
        A_DAG + "d.default_args = {'retries': 2} #!",
        A_DAG + "d.default_args.update(retries=2) #!\nif __name__ == '__main__': d.test()",
        A_DAG + "d.default_args['retries'] = 2 #!\n" + f"with DAG('e'):\n {BAKE % ''}",
        "@dag\ndef make(): ...\nd = make()\nd.default_args = {'retries': 2} #!",
        f"{OPEN} with TaskGroup('g') as g:\n  {BAKE % ''}\n g.default_args = {{'retries': 2}} #!",
        bake("retries=1") + "t.default_args = {'pool': 'oven'} #!",
        "args = {}\n" + WITH_ARGS + "args['retries'] = 2 #!",
        "args = {}\n@dag(default_args=args)\ndef d(): ...\nd()\nargs.update(retries=2) #!",
    ],
    "unknown-default-arg": [
        "args = {'retry_dealy': 5} #!\n" + WITH_ARGS,
        "args = {'retry_dealy': 5} #! retry_dealy\nimport ours\n" + WITH_ARGS,
        "args = {'on_failure': print} #!\nimport ours\n" + WITH_ARGS,
        "args = dict(max_active_runs=1) #!\nimport ours\n" + WITH_ARGS,
        "args = {'attempts': 3} #!\n" + WITH_ARGS,
        "args = {'retires': 3} #!\n" + WITH_ARGS,
        "args = {'retires': 3} #!\nimport pandas\nimport requests\n" + WITH_ARGS,
        f"{OPEN} with TaskGroup('g', default_args={{'retrys': 1}}): #!\n  {BAKE % ''}",
    ],
    "unused-callback": [
        "def alert(context): print(context) #!\n" + A_DAG,
        "def tell(c): print(c['ti']) #!\n" + A_DAG,
        "def alert(context): return send(context) #!\ncallbacks = [partial(alert)]\n" + A_DAG,
        f"alert = {NOTIFIER} #!\n" + A_DAG,
        A_DAG + f" {NOTIFIER} #!",
        "class Bell(BaseNotifier): ...\nbell = Bell() #!\n" + A_DAG,
        f"def alert(context):\n {NOTIFIER} #!\n" + bake("on_failure_callback=alert"),
        f"def alert(context):\n return {NOTIFIER} #!\n" + bake("on_failure_callback=alert"),
        f"DAG('d', on_failure_callback=lambda context: {NOTIFIER}) #!",
    ],
    "ignored-callback": [
        ALERT + A_DAG + "d.on_failure_callback = alert #!",
        ALERT + A_DAG + "d.on_retry_callback = alert #!",
        ALERT + OPEN + " g = TaskGroup('g')\n g.on_failure_callback = alert #!",
        ALERT + "@task\ndef f(): ...\nf.on_failure_callback = alert #!",
        ALERT + "@task\ndef f(): ...\nt = f()\nt.on_failure_callback = alert #!",
        ALERT + "@task\ndef f(**kw): print(kw['ds'])\nf(on_failure_callback=alert) #!",
        ALERT + "def f(**kw): ...\n"
        "Py(task_id='f', python_callable=f, op_kwargs={'on_failure_callback': alert}) #!",
        ALERT + OPEN + " Empty(task_id='end', on_failure_callback=alert) #!",
    ],
    "retry-callback": [
        ALERT + bake("on_retry_callback=alert").rstrip() + " #!",
        ALERT + "args = {'retries': 0, 'on_retry_callback': alert} #!\n" + WITH_ARGS,
        ALERT + "@task(on_retry_callback=alert) #!\ndef f(): ...\n" + bake("retries=2") + " f()",
        ALERT
        + bake("retries=0, on_retry_callback=alert", ", default_args={'retries': 2}").rstrip()
        + " #!",
        "from ours import alert\n" + bake("on_retry_callback=alert").rstrip() + " #!",
    ],
    "global-between-tasks": [
        two_tasks("n = 0", SETS_HERE, "return n"),
        two_tasks("n = 5", SETS_HERE, "print(n)"),
        two_tasks("", SETS_HERE, "print(n)"),
        two_tasks("n = None", SETS_HERE + "; print(n)", "global n; print(n)"),
        two_tasks("rows = []", "rows.append(1) #!", "return len(rows)"),
        two_tasks("rows = []", "rows.append(1) #!", "return rows"),
        two_tasks("seen = set()", "seen.add(1) #!", "for row in seen: print(row)"),
        two_tasks("by = defaultdict(list)", "by['a'].append(1) #!", "print(by)"),
        two_tasks("state = {'shop': 'x'}", "state['n'] = 1 #!; print(state)", "state.get('n')"),
        two_tasks("state = SimpleNamespace()", "state.n = 1 #!", "print(state.n)"),
        two_tasks("class State:\n n = None", "State.n = 1 #!", "print(State.n)"),
        two_tasks("", "os.environ['TRAYS'] = '1' #!", "os.getenv('TRAYS')"),
        two_tasks("", "os.environ.update({'TRAYS': '1'}) #!", "os.environ['TRAYS']"),
        two_tasks("", "os.environ['N'] = '1' #!", "...", " Bash(task_id='b', bash_command='x $N')"),
        two_tasks("n = 0", SETS_HERE, "...", " Bash(task_id='b', bash_command=f'echo {n}')"),
        two_tasks("n = 0", SETS_HERE, "...", " report(n)"),
        two_tasks("rows = []", "rows.append(1) #!", "...", " report.expand(given=rows)"),
        two_tasks("rows = []", "rows.append(1) #!", "...", " for row in rows: report(row)"),
        two_tasks("n = 0\ndef put():\n global n\n n = 1 #!\ndef get(): return n", "put()", "get()"),
        "@dag\ndef d():\n n = 0\n @task\n def a():\n  nonlocal n\n  n = 1 #!\n"
        " @task\n def b(): return n\n a() >> b()\nd()",
        "rows = []\nPy(task_id='a', python_callable=lambda: rows.append(1)) #!\n"
        "Py(task_id='b', python_callable=print, op_args=[rows])",
    ],
}
CLEAN = {
    "unused-default-args": [
        "args = {'owner': 'a', 'retries': 2}\n" + WITH_ARGS,
        "default_args = {'retries': 2}",
        "default_args = {'retries': 2}\ndef make(name): return DAG(name)",
        "default_args = {'owner': 'a', 'retries': 0, 'depends_on_past': False}\n" + A_DAG,
        "default_args = {'retries': 2}\n" + bake("**default_args"),
        "default_args = {'retries': 2}\n" + bake("retries=default_args['retries']"),
        "default_args = {'retries': 2}\nargs = {**default_args}\n" + WITH_ARGS,
        "default_args = {'retries': 2}\nargs = {'retries': 3}\n" + WITH_ARGS,
        "default_args = {'retries': 2}\nargs = {}\nargs.update(default_args)\n" + WITH_ARGS,
        "default_args = {'retries': 2}\nargs = globals()[which]\n" + WITH_ARGS,
        "class Shop:\n default_args = {'retries': 2}\nargs = Shop.default_args\n" + WITH_ARGS,
        "http = {'retries': 2}\n" + A_DAG,
    ],
    "late-default-args": [
        f"{OPEN} d.default_args = {{'retries': 2}}\n {BAKE % ''}",
        A_DAG + " d.default_args['retries'] = 2\n add_more_tasks()",
        "def make():\n d = DAG('d')\n d.default_args = {'retries': 2}\n return d\nmake()",
        "args = {}\nargs['retries'] = 2\n" + WITH_ARGS,
        "args = {}\n" + WITH_ARGS + "args['retries'] = 2\nDAG('e', default_args=args)",
        "args = {}\nfor n in 'ab':\n DAG(n, default_args=args)\n args['retries'] = 2",
        "args = {}\n@dag(default_args=args)\ndef d(): ...\nargs['retries'] = 2\nd()",
        "from ours import args\n" + WITH_ARGS + "args['retries'] = 2",
        "args = {}\nsame = args\n" + WITH_ARGS + "args['retries'] = 2\nDAG('e', default_args=same)",
    ],
    "unknown-default-arg": [
        "args = {'retries': 1, 'cwd': '/', 'params': {}}\n" + WITH_ARGS,
        "args = {'shop': 'x'}\n" + WITH_ARGS + " @task\n def f(shop=None): ...\n f()",
        "args = {'shop': 'x'}\n" + WITH_ARGS + "print(args['shop'])",
        "args = {'shop': 'x'}\n" + WITH_ARGS + "print(d.default_args)",
        "args = {'shop': 'x'}\n" + WITH_ARGS + "def f(): send(**args)",
        "args = {'shop': 'x', 'retry': 1, 'tags': []}\nimport ours\n" + WITH_ARGS + " ours.add()",
        "args = {'shop': 'x'}\nimport ours\n"
        + WITH_ARGS
        + " Py(task_id='p', python_callable=ours.f)",
        "import ours\nours.make(default_args={'max_active_runs': 1})",
    ],
    "unused-callback": [
        ALERT,
        ALERT + "def make(name): return DAG(name)",
        ALERT + bake("on_failure_callback=[partial(alert)]"),
        ALERT + "def both(context): alert(context)\n" + bake("on_failure_callback=both"),
        ALERT + "path = 'shop.alert'\n" + A_DAG,
        ALERT + "path = f'{__name__}.alert'\n" + A_DAG,
        "def day(context): return context['ds']\n" + A_DAG,
        "def show(row): print(row['name'])\n" + A_DAG,
        "@register\n" + ALERT + A_DAG,
        f"alert = {NOTIFIER}",
        f"alert = {NOTIFIER}\n" + bake("on_failure_callback=alert"),
        f"def alert(context):\n {NOTIFIER}(context)\n" + bake("on_failure_callback=alert"),
        f"def alert(context):\n {NOTIFIER}.notify(context)\n" + bake("on_failure_callback=alert"),
        f"def make(): return {NOTIFIER}\n" + bake("on_failure_callback=make()"),
    ],
    "ignored-callback": [
        ALERT + bake("retries=1") + "t.on_failure_callback = [alert]",
        ALERT + "d = DAG('d', on_failure_callback=print)\nd.on_failure_callback = alert",
        ALERT + A_DAG + "d.on_failure_callback = alert\nd.has_on_failure_callback = True",
        ALERT + "@task\ndef f(): ...\nf().operator.on_failure_callback = [alert]",
        ALERT + "@task\ndef f(): ...\nf.override(on_failure_callback=alert)()",
        ALERT + "@task\ndef f(**kw): run(**kw)\nf(on_failure_callback=alert)",
        ALERT + OPEN + " Empty(task_id='end', on_success_callback=alert)",
        ALERT
        + bake("on_failure_callback=alert")
        + " Empty(task_id='e', on_failure_callback=alert)",
    ],
    "retry-callback": [
        ALERT + bake("on_retry_callback=alert, retries=1"),
        ALERT + bake("on_retry_callback=alert, retries=int(os.getenv('N'))"),
        ALERT + bake("on_retry_callback=alert", ", default_args={'retries': 2}"),
        ALERT + bake("retries=1", ", default_args={'on_retry_callback': alert}"),
        ALERT + bake("on_retry_callback=alert") + "t.retries = 2",
        ALERT + bake("on_retry_callback=alert, **more"),
        ALERT + "from ours import args\n" + bake("on_retry_callback=alert", ", default_args=args"),
        ALERT + "import ours\n" + bake("on_retry_callback=alert") + "ours.harden(d)",
        ALERT + "from ours import e\n" + A_DAG + BAKE % ", on_retry_callback=alert, dag=e",
        ALERT
        + "@task(on_retry_callback=alert)\ndef f(): ...\n"
        + OPEN
        + " f.override(retries=1)()",
        ALERT + "import ours\n@task(on_retry_callback=alert)\ndef f(): ...\nDAG('d')\nours.add(f)",
        "args = {'on_retry_callback': None}\n" + WITH_ARGS,
    ],
    "global-between-tasks": [
        two_tasks(
            "n = None\ndef get():\n global n\n if n is None: n = 1\n return n", "get()", "get()"
        ),
        two_tasks("by = {}\ndef get(k): return by.setdefault(k, 1)", "get(1)", "get(2); print(by)"),
        two_tasks("n = 0", SETS, SETS + "; print(n)"),
        two_tasks("n = 0", "n = 12", "print(n)"),
        two_tasks("n = 0", SETS, "n = 1; print(n)"),
        two_tasks("n = 0", SETS, "from ours import n; print(n)"),
        two_tasks("n = 5", SETS + "; print(n)", "print(n)"),
        two_tasks("n = 0\ndef load():\n global n\n n = 1\nload()", "load()", "print(n)"),
        two_tasks("n = 0\nclass Oven:\n def load(self):\n  global n\n  n = 1", SETS, "print(n)"),
        two_tasks("n = 0", SETS, "count.function(); print(n)"),
        two_tasks("n = 0", SETS, "...", " Bash(task_id='b', bash_command=str([n for n in 'a']))"),
        two_tasks("rows = []", "rows.append(1)", "fill(rows); print(rows)"),
        two_tasks("rows = []", "rows.append(1)", "mine = rows; mine.append(1); print(rows)"),
        two_tasks("rows = []", "rows = []; rows.append(1)", "print(rows)"),
        two_tasks("rows = []\nrows.append(0)", "rows.append(1); print(rows)", "print(rows)"),
        two_tasks("state = {'shop': 'x'}", "state['n'] = 1", "print(state['shop'])"),
        two_tasks("state = {'shop': 'x'}", "state[key] = 1", "print(state['shop'])"),
        two_tasks("head = {'a': 'b'}", "head['c'] = 1; print(head)", "print(head)"),
        two_tasks("by = {'a': []}", "by['a'].append(1)", "fill(by['a']); print(by['a'])"),
        two_tasks("store = Redis()", "store['n'] = 1", "print(store['n'])"),
        two_tasks("", "os.environ['TZ'] = 'UTC'", "os.getenv('TZ')"),
        two_tasks("", "os.environ['N'] = os.environ['N'] + '1'", "os.getenv('N')"),
        two_tasks("", "os.environ['N'] = '1'", "os.environ['N'] = '2'; os.getenv('N')"),
        two_tasks("", "os.environ['N'] = '1'", "os.environ.update(more); os.getenv('N')"),
        two_tasks("", "os.environ['N'] = '1'; os.system('x')", "os.getenv('N')"),
        two_tasks("os.environ['N'] = '0'", "os.environ['N'] = '1'", "os.getenv('N')"),
        two_tasks("", "os.environ['N'] = '1'", "...", " Bash(task_id='b', bash_command='N=2;$N')"),
        "n = 0\ndef put(context):\n global n\n n = 1\n"
        "Py(task_id='a', python_callable=lambda: n, pre_execute=put)",
        "n = 0\ndef tell(context): print(n)\n@task(on_success_callback=tell)\n"
        "def a():\n global n\n n = 1\na()",
    ],
}


@pytest.mark.parametrize(
    ("rule", "code"), [(rule, code) for rule, cases in FLAGGED.items() for code in cases]
)
def test_flags(write, rule, code):
    text = HEAD + code
    line = text.count("\n", 0, text.index("#!")) + 1
    findings = scan(write(text)).findings
    assert [(f.line, f.rule, f.effect) for f in findings] == [(line, rule, Effect.SILENTLY_WRONG)]


@pytest.mark.parametrize("code", [code for rule in FLAGGED for code in CLEAN[rule]])
def test_does_not_flag(write, code):
    assert scan(write(HEAD + code)).findings == ()


def test_every_rule_can_be_ignored():
    assert FLAGGED.keys() <= RULE_NAMES


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (two_tasks("n = 0", SETS, "print(n)"), "`report` runs in another process"),
        (two_tasks("", SETS, "print(n)"), "finds no `n` at all"),
        (two_tasks("n = 0", SETS, "...", " report(n)"), "arguments of `report` are evaluated"),
        (two_tasks("n = []", SETS, "...", " for i in n: report()"), "before any task runs"),
    ],
)
def test_a_message_names_the_tasks_and_the_variable(code, words):
    [place] = no_effect.find(parse(HEAD + code))
    assert place.message.startswith("`count` sets the global `n`")
    assert words in place.message


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("retry_dealy", "Did you mean `retry_delay`?"),
        ("on_failure", "Did you mean `on_failure_callback`?"),
        ("tags", "`DAG(..., tags=...)`"),
    ],
)
def test_the_advice_for_an_unknown_default(write, key, advice):
    [finding] = scan(write(f"{HEAD}args = {{'{key}': 1}}\n{WITH_ARGS}")).findings
    assert advice in finding.instead
