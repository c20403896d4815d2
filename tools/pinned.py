"""Build hooks: a wheel carries the course, and asks for the very versions that were tested."""

import re
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

COURSE = ("notebooks", "dags", "requirements", "docker-compose.yaml", "Dockerfile", ".dockerignore")


class Pinned(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        lock = Path(self.root, "requirements", "lab.txt").read_text(encoding="utf-8")
        metadata["dependencies"] = re.findall(r"^(\w.*) \\$", lock, re.M)


class Course(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel" or version == "editable":
            return  # a checkout has the course beside the package
        for part in COURSE:
            top = Path(self.root, part)
            for file in filter(Path.is_file, [top, *top.rglob("*")]):
                name = file.relative_to(self.root)
                hidden = any(step.startswith((".", "__pycache__")) for step in name.parts[1:])
                if not hidden and not name.is_relative_to("dags/mine"):
                    build_data["force_include"][str(file)] = f"lab/_course/{name.as_posix()}"
