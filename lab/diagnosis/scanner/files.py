"""What the scan needs of a file. The caller finds, reads and saves the files."""

import re
from pathlib import Path
from typing import Protocol, Self


class File(Protocol):
    @property
    def name(self) -> str:
        """Short, for display. Its ending tells Python from a template."""

    @property
    def text(self) -> str:
        """With its own line ends and no BOM."""

    @property
    def encoding(self) -> str | None:
        """None if the bytes could not be decoded."""

    def with_text(self, text: str) -> Self:
        """A copy in memory."""

    def needs_saving(self, text: str) -> bool:
        """False if `text` is already saved. Raises if the file was edited after it was read."""

    def save(self, text: str) -> Path | None:
        """Returns the backup of the original, unless git has the original."""


def is_python(file: File) -> bool:
    return file.name.endswith(".py")


def split_lines(text: str) -> list[str]:
    """Lines with their ends, as Python counts them: `str.splitlines` also splits at a form feed."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
