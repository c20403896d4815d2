"""A check that gets no CPU at the wrong moment does not blame the learner."""

import pytest

import lab
from lab.exercises import Checker


@pytest.mark.release
def test_a_file_that_the_check_brought_too_late_is_the_labs_fault(af, monkeypatch):
    def look_only_at_the_end(it, run, *, until):
        return it.finish(run, expect=None)

    monkeypatch.setattr(Checker, "watch", look_only_at_the_end)
    project = lab.exercise("web_sales", af.workspace.root)
    try:
        project.path.write_bytes(project.spec.code("solution"))
        verdict = project.check()
    finally:
        project.reset()
    assert verdict.verdict == "lab_fault", verdict
    assert "too slow to bring the file of 2022-12-23" in str(verdict)
