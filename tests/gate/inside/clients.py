"""The gate with no Airflow, in a Python that installs it as a task does."""

import json
import os
import subprocess
import sys

import pytest

from tests.gate.inside import mock

AS_A_TASK = """import os, socket, subprocess, sys
from lab.server.guards import gate
gate.install()
gate.programs.listen()
def child(code, python=sys._base_executable):  # which has neither the lab nor any package
    subprocess.run([python, "-c", code], check=True, env={"PATH": os.environ["PATH"]})
"""
URL = "'http://partner.test/a'"
CURL = "['curl', '-sS', 'http://partner.test/a']"
AIOHTTP = f"""import aiohttp, asyncio
async def get():
    async with aiohttp.ClientSession() as session:
        await session.get({URL})
asyncio.run(get())"""
UVLOOP = "import asyncio, uvloop; uvloop.run(asyncio.open_connection('partner.test', 80))"
CLIENTS = {
    "urllib": f"import urllib.request as r; r.urlopen({URL})",
    "requests": f"import requests; requests.get({URL})",
    "httpx": f"import httpx; httpx.get({URL})",
    "httpx2": f"import httpx2; httpx2.get({URL})",  # the client of Airflow's own SDK
    "aiohttp": AIOHTTP,
    "socket": "socket.socket().connect(('PARTNER.test', 80))",
    "old look-up": "socket.socket().connect((socket.gethostbyname('partner.test'), 80))",
    "curl": f"subprocess.run({CURL}, check=True)",
    "curl with env": f"subprocess.run({CURL}, check=True, env={{'no_proxy': '*'}})",
    "curl tunnel": f"subprocess.run({CURL} + ['--proxytunnel'], check=True)",
    "system": "assert os.system('curl -sS partner.test') == 0",
    "child": f'child("import urllib.request as r; r.urlopen({URL})")',
    "child's socket": """child("import socket; socket.create_connection(('partner.test', 80))")""",
    "child's curl": """child("import os; assert os.system('curl -sS partner.test') == 0")""",
    "child's uvloop": f"child({UVLOOP!r}, sys.executable)",
}


@pytest.fixture
def python(tmp_path):
    def python(code, hosts=(), **variables):
        (file := tmp_path / "gate.json").write_text(json.dumps({"hosts": hosts}))
        inherited = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        gate = {"file": str(file), "own": [], "dot_env": str(tmp_path / ".env")}
        variables["LAB_GATE"] = json.dumps(gate)
        command = [sys.executable, "-c", f"{AS_A_TASK}\n{code}"]
        return subprocess.run(command, env=inherited | variables, capture_output=True, text=True)

    return python


def assert_refused(done, host, seen):
    assert done.returncode
    assert f"`lab up --allow-host {host}`" in done.stderr
    assert seen == []


@pytest.mark.parametrize("code", CLIENTS.values(), ids=CLIENTS)
def test_a_host_is_refused_until_it_is_named(python, code, seen):
    assert_refused(python(code, ["other.test"]), "partner.test", seen)
    done = python(code, ["*.test"])
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("address", [mock.PARTNER, mock.METADATA, f"::ffff:{mock.PARTNER}"])
def test_an_address_is_refused_too(python, address, seen):
    done = python(f"socket.create_connection(({address!r}, 80))")
    assert_refused(done, address.removeprefix("::ffff:"), seen)


def test_a_datagram_is_refused(python, seen):
    address = mock.PARTNER, mock.UDP_PORT
    code = f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {address})"
    with mock.datagrams() as listener:
        assert_refused(python(code), mock.PARTNER, seen)
        with pytest.raises(BlockingIOError):
            listener.recv(9)
        python(code, [mock.PARTNER])
        assert listener.recv(9) == b"x"


@pytest.mark.parametrize(
    "code",
    ["import smtplib; smtplib.SMTP('localhost', 1025)", "socket.create_connection(('::1', 25))"],
)
def test_mail_through_this_machine_is_refused_until_that_is_named(python, code, seen):
    assert_refused(python(code), "localhost", seen)
    assert "HostRefused" not in python(code, ["localhost"]).stderr


def test_this_machine_is_open(python, seen):
    code = "import httpx; httpx.get('http://localhost/a'); subprocess.run(['curl', '127.0.0.1/b'])"
    assert python(code).stdout == "hello"
    assert [line for _, _, line in seen] == ["GET /a HTTP/1.1", "GET /b HTTP/1.1"]


@pytest.mark.parametrize("client", ["requests", "curl", "child"])
def test_a_companys_proxy_is_no_way_round_and_carries_what_is_allowed(python, client, seen):
    code = CLIENTS[client]
    proxy = {"HTTP_PROXY": f"http://localhost:{mock.PROXY_PORT}"}
    assert_refused(python(code, **proxy), "partner.test", seen)
    assert python(code, ["partner.test"], **proxy).returncode == 0
    assert seen == [["127.0.0.1", mock.PROXY_PORT, "GET http://partner.test/a HTTP/1.1"]]


def test_load_dotenv_skips_only_the_file_that_the_lab_applied(python, tmp_path):
    for name in (".env", "other.env"):
        (tmp_path / name).write_text(f"LOADED={name}")
    code = "import dotenv, os; dotenv.load_dotenv({!r}); print(os.getenv('LOADED'))"
    calls = [
        f"child({code.format(str(tmp_path / name))!r}, sys.executable)"
        for name in (".env", "other.env")
    ]
    assert python("\n".join(calls)).stdout.split() == ["None", "other.env"]


def test_a_child_that_has_the_lab_uses_one_gate(python, seen):
    code = """import socket
from lab.server.guards import gate
from lab.server.guards.gate import rules
gate.install()
rules.open_to(["partner.test"])
socket.create_connection(("partner.test", 80))"""
    done = python(f"child({code!r}, sys.executable)")
    assert done.returncode == 0, done.stderr
