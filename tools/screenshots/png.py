"""Writes a palette PNG, which is about a third of the size of a browser's screenshot."""

import math
import struct
import zlib
from collections import Counter

Color = tuple[int, ...]
MAX_COLORS = 256
FIRST_TOLERANCE = 6  # a distance in RGB that the eye does not see


def encode(rgba: bytes, width: int) -> bytes:
    pixels: list[Color] = list(zip(rgba[0::4], rgba[1::4], rgba[2::4], strict=True))
    commonest_first = [color for color, _ in Counter(pixels).most_common()]
    tolerance = FIRST_TOLERANCE
    while (index_of := _merge(commonest_first, tolerance)) is None:
        tolerance *= 2
    palette: dict[int, Color] = {}
    for color, index in index_of.items():
        palette.setdefault(index, color)
    indexes = bytes(map(index_of.__getitem__, pixels))
    rows = b"".join(b"\0" + indexes[at : at + width] for at in range(0, len(indexes), width))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        [
            _chunk(b"IHDR", struct.pack(">IIBBBBB", width, len(pixels) // width, 8, 3, 0, 0, 0)),
            _chunk(b"PLTE", b"".join(map(bytes, palette.values()))),
            _chunk(b"IDAT", zlib.compress(rows, 9)),
            _chunk(b"IEND", b""),
        ]
    )


def _merge(colors: list[Color], tolerance: int) -> dict[Color, int] | None:
    """Each color's index in a palette, or None if too many are left.

    A color shares the index of an earlier one that is near, so flat areas keep their exact color.
    """
    palette: list[Color] = []
    index_of = {}
    for color in colors:
        distances = [math.dist(color, kept) for kept in palette]
        if distances and min(distances) <= tolerance:
            index_of[color] = distances.index(min(distances))
        elif len(palette) == MAX_COLORS:
            return None
        else:
            index_of[color] = len(palette)
            palette.append(color)
    return index_of


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
