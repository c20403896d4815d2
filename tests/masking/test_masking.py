"""What the masker hides, what it leaves, and that every way out goes through it."""

import html
import json
import random
import string
import subprocess
import sys
from urllib.parse import quote_plus

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

import lab
from lab import masking
from lab.course.layout import project_at
from lab.display.source import Source
from lab.display.table import Table
from lab.display.text import clip
from lab.runtime import lifecycle, project_settings
from lab.teaching import execute

KEY = "f3Ab91xQ7zLm20Pd"
WEBHOOK = "https://hooks.slack.com/services/T01/B02/tail"


@pytest.fixture
def repository(tmp_path):
    for folder in ("dags", "notebooks"):
        (tmp_path / folder).mkdir()
    (tmp_path / ".env").write_text(f"PARTNER_KEY={KEY}\nSTAGE=dev\n")
    return project_at(tmp_path)


@pytest.mark.parametrize(
    ("name", "value", "secrets"),
    [
        ("DB_PASSWORD", "hunter2", ["hunter2"]),
        ("DB_PASS", "비밀번호입니다", ["비밀번호입니다"]),
        ("PARTNER_KEY", "made-up-key", ["made-up-key"]),
        ("AWS_SECRET_ACCESS_KEY", f"/{KEY}/x", [f"/{KEY}/x"]),
        ("WEATHER", KEY, [KEY]),
        ("AUTH", "Bearer made.up.1", ["Bearer made.up.1", "made.up.1"]),
        ("DATABASE_URL", "postgres://me:p%40ss-word@db.example.com/shop", ["p@ss-word"]),
        ("FEED", "https://example.com/v1/rates?api_key=made-up&day=today", ["made-up"]),
        ("TEAMS_WEBHOOK", "https://example.com/hooks/the-long-tail", ["the-long-tail"]),
        ("ODBC", "Server=db;Uid=me;Pwd=made-up-1;", ["made-up-1"]),
        ("CONFIG", '{"region": "seoul", "more": [{"token": "made-up"}]}', ["made-up"]),
        ("", {"login": "reader", "password": "a b c d", "extra": {}}, ["a b c d"]),
        ("", {"login": "warehouse", "password": "warehouse"}, []),
        ("DB_PASSWORD", "$uperS3cretPass", ["$uperS3cretPass"]),
        ("DB_PASS_PROD", "winter.sun", ["winter.sun"]),
        ("DATABASE_URL", "postgresql://u:Ab3/xY9zQ@h/db", ["Ab3/xY9zQ"]),
        ("JDBC", "jdbc:mysql://h/db?password=Hunter2&ssl=true", ["Hunter2"]),
        ("PROFILE", "https://example.com:8443/users/@me", []),
        ("DB_PASSWORD", "${FROM_VAULT}", []),
        ("no_proxy", "127.0.0.1,localhost", []),
        ("S3_KEY", "raw/orders", []),
        ("SORT_KEY", "OrderDate", []),
        ("TOKENIZER", "bert-base-uncased", []),
        ("SECRETS_REGION", "us-east-1", []),
        ("customer_ids", [f"{KEY}{number}" for number in range(500)], []),
        ("DB_PASSWORD", "dev", []),
        ("POSTGRES_PASSWORD", "postgres", []),
        ("MAX_TOKENS", "100000", []),
        ("PARTITION_KEY", "order_date", []),
        ("S3_KEY", "exports/2024/sales.csv", []),
        ("SECRET_NAME", "prod/warehouse", []),
        ("PRIVATE_KEY", "/run/secrets/key.pem", []),
        ("TOKEN_URL", "https://login.example.com/oauth2/token", []),
        ("DB", "shop.c9akciq32x7b.ap-northeast-2.rds.amazonaws.com", []),
        ("BUCKET", "sample-exports-20240101", []),
        ("OPERATOR", "KubernetesPodOperator", []),
        ("PWD", "/home/우리 $repo", []),
    ],
)
def test_secrets_are_told_from_ordinary_values(name, value, secrets):
    assert sorted(masking.secrets_in(name, value)) == secrets


def test_a_secret_is_hidden_however_it_is_escaped():
    chance = random.Random(0)
    for _ in range(30):
        middle = "".join(chance.choices(f"{string.punctuation} 한ab", k=8))
        masking.add([secret := f"Head{middle}Tail"])
        forms = (str, repr, json.dumps, html.escape, quote_plus)
        shown = masking.mask(" ".join(form(secret) for form in forms))
        assert "Head" not in shown


def test_a_short_secret_is_hidden_only_as_a_word_of_its_own():
    masking.add(["quokk"])
    assert masking.mask("quokk, x=quokk, quokka") == "***, x=***, quokka"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"post({WEBHOOK!r})", "post('https://hooks.slack.com/services/***')"),
        ("token=xoxb-1-abc, xapp-1-abc", "token=***, ***"),
        (
            f"https://{KEY}{KEY}@example.com ssh://git@example.com",
            "https://***@example.com ssh://git@example.com",
        ),
        ("mysql://me:p@ss@db/shop", "mysql://me:***@db/shop"),
        ("type://login:password@host", "type://login:password@host"),
        ('<a href="http://a:80">me@b</a>', '<a href="http://a:80">me@b</a>'),
    ],
)
def test_some_secrets_show_by_their_shape(text, shown):
    assert masking.mask(text) == shown


def test_views_errors_and_cuts_are_masked():
    masking.add([KEY])
    views = [Source("a.py", f"key = {KEY!r}"), Table(("key",), ((KEY,),))]
    error = lab.BadInput(KEY, evidence=KEY, next_step=KEY)
    texts = [*map(repr, views), *(view._repr_html_() for view in views), str(error), repr(error)]
    for text in (*texts, clip(f"{KEY}{'x' * 20}", 10)):
        assert "***" in text
        assert KEY[:6] not in text


def test_another_process_knows_a_secret_that_the_files_no_longer_hold(repository):
    lifecycle.apply_safeguards(repository, project_settings.read(repository))
    (repository.root / ".env").unlink()
    code = "import sys, lab.course.layout as l; print(l.find_workspace().masker()(sys.argv[1]))"
    command = [sys.executable, "-c", code, f"{KEY} dev"]
    assert subprocess.check_output(command, cwd=repository.root, text=True) == "*** dev\n"
    stored = (path.read_bytes() for path in repository.private.rglob("*") if path.is_file())
    assert not any(KEY.encode() in content for content in stored)


def test_the_scan_quotes_no_secret(repository, command):
    code = (
        f"from airflow.sdk import DAG\nDAG({KEY!r}, schedule_interval=None, doc_md={WEBHOOK!r})\n"
    )
    (repository.dags / "a.py").write_text(code)
    report = lab.scan(repository.dags)
    printed = [command(repository.root, "scan", "dags", *more).stdout for more in ([], ["--json"])]
    assert report.findings
    assert "***" in report._repr_html_()
    for text in (*printed, report._repr_html_()):
        assert KEY not in text
        assert "B02" not in text


def test_a_refreshed_notebook_holds_no_secret_and_stays_private(repository):
    lifecycle.apply_safeguards(repository, project_settings.read(repository))
    cells = [
        "print(open('../.env').read())",
        "import IPython; IPython.display.JSON({'a': open('../.env').read()})",
    ]
    lesson = repository.root / "notebooks" / "a.ipynb"
    nbformat.write(new_notebook(cells=[*map(new_code_cell, cells)]), lesson)
    lesson.chmod(0o600)
    execute.refresh(lesson, repository)
    assert lesson.read_text().count("PARTNER_KEY=***\\n") == 2
    assert "STAGE=dev" in lesson.read_text()
    assert lesson.stat().st_mode & 0o777 == 0o600
