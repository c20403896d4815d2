"""One learner's memory and CPU on a real Hub: `python -m tests.hub.measure [LESSON_NUMBER ...]`.

Chromium runs each lesson with Run All Cells, and leaves its kernel open. It reads the container's
cgroup, so Docker must run on this machine.
"""

import argparse
import contextlib
import threading
import time
from pathlib import Path

from lab import course
from tests.hub.classroom import Hub, Learner, chromium, docker, sees

CGROUPS = Path("/sys/fs/cgroup")
REST = 20  # seconds


class Cgroup:
    def __init__(self, container):
        pid = docker("inspect", "--format", "{{.State.Pid}}", container).stdout.strip()
        self.folders = {}  # by controller; version 2 has one folder, under ""
        for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
            _, names, path = line.split(":", 2)
            self.folders |= dict.fromkeys(names.split(","), CGROUPS / names / path.lstrip("/"))

    def _read(self, controller, file):
        return (self.folders[controller] / file).read_text()

    def _sum(self, controller, file, *keys):
        values = dict(line.split() for line in self._read(controller, file).splitlines())
        return sum(int(values[key]) for key in keys)

    def memory(self):
        """In MiB, without the page cache, which the kernel gives up before it kills anything."""
        if "memory" not in self.folders:
            return self._sum("", "memory.stat", "anon", "shmem", "kernel") / 2**20
        kernel = int(self._read("memory", "memory.kmem.usage_in_bytes"))
        return (self._sum("memory", "memory.stat", "total_rss", "total_shmem") + kernel) / 2**20

    def cpu_seconds(self):
        if "cpuacct" not in self.folders:
            return self._sum("", "cpu.stat", "usage_usec") / 1e6
        return int(self._read("cpuacct", "cpuacct.usage")) / 1e9


@contextlib.contextmanager
def step(name, cgroup):
    """Prints a row for what happens inside it."""
    samples, done = [cgroup.memory()], threading.Event()

    def sample():
        while not done.wait(0.1):
            samples.append(cgroup.memory())

    sampler = threading.Thread(target=sample)
    began, cpu = time.monotonic(), cgroup.cpu_seconds()
    sampler.start()
    try:
        yield
    finally:
        done.set()
        sampler.join()
    used, took = cgroup.cpu_seconds() - cpu, time.monotonic() - began
    print(f"{name:28}{samples[-1]:10.0f}{max(samples):10.0f}{used:10.1f}{took:10.0f}", flush=True)


def measure(learner, lessons):
    learner.log_in()
    learner.wait_for_kernel()
    cgroup = Cgroup(learner.container)
    print(f"{'':28}{'End MiB':>10}{'Peak MiB':>10}{'CPU s':>10}{'Wall s':>10}")

    def rest(name):
        with step(name, cgroup):
            learner.page.wait_for_timeout(REST * 1000)

    rest("JupyterLab and one kernel")
    with step("Start Airflow, open its UI", cgroup):
        tab = learner.launch_airflow()
        sees(tab, "Welcome")
        tab.close()
        learner.shell("lab dags")  # returns once Airflow has read every file of the course
    rest("Idle with Airflow")
    for lesson in lessons:
        with step(lesson, cgroup):
            learner.open(lesson)
            learner.run_all()
            learner.wait_for_last_cell()
            learner.save()
    rest("Idle after the lessons")


def main():
    names = sorted(path.stem for path in (course.home() / "notebooks").glob("*.ipynb"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", type=int, default=range(8), help="by default, 0 to 7")
    numbers = parser.parse_args().lessons
    if not all(0 <= number < len(names) for number in numbers):
        parser.error(f"the lessons are numbered 0 to {len(names) - 1}")
    with Hub().running() as hub, chromium() as new_page:
        learner = Learner(hub, "measured", hub.add("measured")["measured"], new_page())
        measure(learner, [names[number] for number in numbers])


if __name__ == "__main__":
    main()
