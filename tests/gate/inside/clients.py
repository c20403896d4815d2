"""The gate in a plain Python, as a task's subprocess has it."""

import json
import os
import subprocess
import sys

import pytest

from lab.workspace import bundled
from tests.gate.inside import mock

URL = "'http://partner.test/a'"
CURL = "['curl', '-sS', 'http://partner.test/a']"
PYTHON = f'[sys.executable, "-c", "import urllib.request as r; r.urlopen({URL})"]'
AIOHTTP = f"""import aiohttp, asyncio
async def get():
    async with aiohttp.ClientSession() as session:
        await session.get({URL})
asyncio.run(get())"""
CLIENTS = {
    "urllib": f"import urllib.request as r; r.urlopen({URL})",
    "requests": f"import requests; requests.get({URL})",
    "httpx": f"import httpx; httpx.get({URL})",
    "aiohttp": AIOHTTP,
    "socket": "socket.socket().connect(('PARTNER.test', 80))",
    "old look-up": "socket.socket().connect((socket.gethostbyname('partner.test'), 80))",
    "curl": f"subprocess.run({CURL}, check=True)",
    "curl with env": f"subprocess.run({CURL}, check=True, env={{'no_proxy': '*'}})",
    "curl tunnel": f"subprocess.run({CURL} + ['--proxytunnel'], check=True)",
    "python with env": f"subprocess.run({PYTHON}, check=True, env={{}})",
}


@pytest.fixture
def python(tmp_path):
    def python(code, hosts=(), **variables):
        (file := tmp_path / "gate.json").write_text(json.dumps({"hosts": hosts}))
        inherited = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        variables["LAB_GATE"] = json.dumps({"file": str(file), "own": []})
        variables["PYTHONPATH"] = str(bundled.PACKAGE / "server/guards/on_path")
        command = [sys.executable, "-c", f"import socket, subprocess, sys\n{code}"]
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


@pytest.mark.parametrize("client", ["requests", "curl"])
def test_a_companys_proxy_is_no_way_round_and_carries_what_is_allowed(python, client, seen):
    code = f"subprocess.run(['true'])\n{CLIENTS[client]}"  # which starts the gate's own proxy
    proxy = {"HTTP_PROXY": f"http://localhost:{mock.PROXY_PORT}"}
    assert_refused(python(code, **proxy), "partner.test", seen)
    assert python(code, ["partner.test"], **proxy).returncode == 0
    assert seen == [["127.0.0.1", mock.PROXY_PORT, "GET http://partner.test/a HTTP/1.1"]]
