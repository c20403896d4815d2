"""Reports the user's files that a server keeps in memory, so that an edit to one restarts it.

Those are the modules that it imports, for a plugin or a trigger, and what they read as they load.
A task or a parse is a new process each time, and holds nothing.
"""

import functools
import inspect
import os
import sys
from pathlib import Path
from types import FrameType

from airflow.configuration import conf

from lab.server import compat
from lab.server.parsing.file_reads import ReadRecorder
from lab.workspace import held_list


@functools.cache
def watch(component: str) -> None:
    """In a server's process, from now on. Its forks carry on with it."""
    recorder = _Recorder(is_triggerer=component == "triggerer")
    sys.meta_path.insert(0, recorder)
    if Path(conf.get("core", "plugins_folder")).is_dir():  # those are loaded without a finder
        recorder.watch_opened_files()
    for module in list(sys.modules.values()):  # a setting may name one, such as an XCom backend
        # Not by getattr, which makes a lazy module load itself.
        recorder.note(inspect.getattr_static(module, "__file__", None), is_module=True)


class _Recorder(ReadRecorder):
    def __init__(self, *, is_triggerer: bool) -> None:
        logs = Path(conf.get("logging", "base_log_folder"))
        super().__init__(functools.partial(held_list.add, logs))
        self._is_triggerer = is_triggerer
        self._is_hooked = False

    def watch_opened_files(self) -> None:
        """Not before the user has code here, since an audit hook slows the whole process down."""
        if not self._is_hooked:
            self._is_hooked = True
            sys.addaudithook(self.on_event)

    def counts(self, path: Path, *, is_module: bool) -> bool:
        # The process that runs the triggers has a supervisor as a task does, but it lasts.
        if compat.is_supervised() and not self._is_triggerer:
            return False
        if is_module and os.access(path, os.F_OK):
            self.watch_opened_files()
            return True
        return self._is_loading_users_module()

    def _is_loading_users_module(self) -> bool:
        frame: FrameType | None = sys._getframe()
        while frame:
            file, function = frame.f_code.co_filename, frame.f_code.co_name
            if function == "<module>" and file.endswith(".py") and self.users_file(file):
                return True
            frame = frame.f_back
        return False
