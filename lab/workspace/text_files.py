"""Reads a small settings file that a user wrote, and says so when it is not UTF-8."""

import codecs
from pathlib import Path

from lab.errors import BadInput

MAX_FILE_BYTES = 1_000_000


def read(file: Path, name: str, encoding: str = "utf-8-sig", limit: int = MAX_FILE_BYTES) -> str:
    """The text, with \\n for every line ending. Messages call the file `name`.

    It is empty if there is no such file. A folder named .env is a virtual environment.
    """
    if not file.is_file():
        return ""
    try:
        if (size := file.stat().st_size) > limit:
            raise BadInput(
                f"{name} has {size:,} bytes, and the limit is {limit:,}.",
                next_step="Keep large values in files under include/.",
            )
        text = file.read_text(encoding=encoding)
    except UnicodeDecodeError as error:
        raise _not_utf8(name, error.object, error.start) from None
    except OSError as error:
        raise BadInput(
            f"{name} cannot be read.",
            evidence=f"{error.strerror}: {file}",
            next_step="Check the file's permissions.",
        ) from None
    if "\0" in text:
        raise _not_utf8(name, text.encode(), 0)
    return text


def malformed(where: str, why: str) -> BadInput:
    """It never quotes the line, which may hold a password."""
    return BadInput(
        f"The lab cannot read {where}.", evidence=why, next_step="Fix that error, then try again."
    )


def _not_utf8(name: str, content: bytes, position: int) -> BadInput:
    # UTF-16 has a zero byte in each Latin letter.
    if b"\0" in content or content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        line, encoding = 1, "UTF-16, which Windows PowerShell writes with `>`"
    else:
        line = content.count(b"\n", 0, position) + 1
        encoding = "a local encoding of Windows, such as CP949 or Windows-1252"
    return BadInput(
        f"{name} is not saved as UTF-8.",
        evidence=f"At line {line}, it looks like {encoding}.",
        next_step='Open it in an editor, and save it with the encoding "UTF-8".',
    )
