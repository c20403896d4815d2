"""tools/install.py gives uv the mirror that pip would use. Nothing is downloaded."""

import os
import runpy
import sys
from pathlib import Path
from unittest import mock

import pytest

INSTALL = runpy.run_path(str(Path(__file__).parents[1] / "tools" / "install.py"))
MIRROR = "https://mirror.invalid/simple"


@pytest.fixture
def given_to_uv(tmp_path):
    def given_to_uv(**variables):
        clean = {"HOME": str(tmp_path), "XDG_CONFIG_DIRS": str(tmp_path)} | variables
        use_pips_mirror = INSTALL["use_pips_mirror"]
        with (
            mock.patch.dict(os.environ, clean, clear=True),
            mock.patch.dict(use_pips_mirror.__globals__, PYTHON=sys.executable),
        ):
            use_pips_mirror()
            return dict(os.environ)

    return given_to_uv


def test_the_file_in_pip_config_file_is_used_unless_a_variable_overrules_it(given_to_uv, tmp_path):
    file = tmp_path / "company.conf"
    file.write_text(
        "[global]\nindex-url = https://overruled.invalid\nquiet = 1\ncert = /company.pem\n"
        "extra-index-url =\n  https://a.invalid\n  https://b.invalid\n"
        f"[install]\nindex-url = {MIRROR}\ntrusted-host = mirror.invalid\n"
    )
    given = given_to_uv(PIP_CONFIG_FILE=str(file))
    assert given["UV_DEFAULT_INDEX"] == MIRROR
    assert given["UV_INDEX"] == "https://a.invalid https://b.invalid"
    assert (given["UV_INSECURE_HOST"], given["SSL_CERT_FILE"]) == ("mirror.invalid", "/company.pem")
    for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"):
        given = given_to_uv(PIP_CONFIG_FILE=str(file), **{name: "https://mine.invalid"})
        assert given["UV_DEFAULT_INDEX"] == "https://mine.invalid"


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CONFIG_DIRS moves the file on Linux only")
def test_the_machine_wide_file_is_used(given_to_uv, tmp_path):
    (tmp_path / "pip").mkdir()
    (tmp_path / "pip" / "pip.conf").write_text(f"[install]\nindex-url = {MIRROR}\n")
    assert given_to_uv()["UV_DEFAULT_INDEX"] == MIRROR


def test_with_no_mirror_uv_keeps_its_own_settings(given_to_uv):
    assert not [name for name in given_to_uv(PIP_CONFIG_FILE=os.devnull) if name.startswith("UV_")]
