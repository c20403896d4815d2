"""The limits that an instructor may set. These tests need no Docker."""

import pytest

from hub import settings

GOOD = {"LEARNER_MEMORY": "2560M", "LEARNER_CPUS": "2", "LEARNER_IDLE_MINUTES": "120"}
BAD = {
    "LEARNER_MEMORY": ["2560", "2 GB", "2M", "0", "-1G", "G"],
    "LEARNER_CPUS": ["two", "1,5", "-1", "0.001", "500m", "nan", "inf", "2000"],
    "LEARNER_IDLE_MINUTES": ["2h", "1.5", "-1", "never"],
}


@pytest.mark.parametrize(
    ("values", "limits"),
    [
        (("2560M", "2", "120"), (2560 * 2**20, 2, 7200)),
        (("1.5g ", ".5", " 1"), (1536 * 2**20, 0.5, 60)),
        (("512M", "0", "0"), (512 * 2**20, None, None)),
    ],
)
def test_good_values_become_limits_and_zero_means_none(values, limits):
    assert settings.read(dict(zip(GOOD, values, strict=True))) == settings.Limits(*limits)


@pytest.mark.parametrize(("name", "value"), [(name, v) for name in BAD for v in BAD[name]])
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(SystemExit, match=f"{name} is '{value}'. Set it to "):
        settings.read(GOOD | {name: value})
