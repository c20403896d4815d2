"""How colours look, for the tests of views and pictures."""

import math


def _linear(colour):
    channels = [value / 255 for value in bytes.fromhex(colour[1:])]
    return [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]


def _xyz(colour):
    rows = [(0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505)]
    return [sum(map(math.prod, zip(row, _linear(colour), strict=True))) for row in rows]


def contrast(*colours):
    """The ratio that WCAG 2 defines."""
    darker, lighter = sorted(_xyz(colour)[1] for colour in colours)
    return (lighter + 0.05) / (darker + 0.05)


def difference(*colours):
    """The distance in CIELAB (CIE76). About 2 can just be seen."""

    def lab(colour):
        shares = (v / white for v, white in zip(_xyz(colour), (0.9505, 1, 1.089), strict=True))
        x, y, z = (v ** (1 / 3) if v > 0.008856 else 7.787 * v + 16 / 116 for v in shares)
        return 116 * y - 16, 500 * (x - y), 200 * (y - z)

    return math.dist(*map(lab, colours))


def over(colour, opacity, background):
    """What a see-through colour looks like on a background."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(background[1:]), strict=True)
    return "#" + bytes(round(a * opacity + b * (1 - opacity)) for a, b in pairs).hex()
