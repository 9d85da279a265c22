"""How a number is written, wherever it shows."""

import math

from spectax.analysis.comparison.types import Effect
from spectax.reports.display import Values

NO_INTERVAL = "no interval"
DIGITS = 4
"""Significant digits of an absolute value."""
MOST_DECIMALS = 3
"""Of a percentage."""


def _points(share: float, decimals: int = 1, sign: str = "") -> str:
    points = share * 100
    if abs(points) >= 1e7:
        return _typeset(f"{points:{sign}.1e}")
    text = f"{points:{sign},.{decimals}f}"
    if points >= 1:
        return text
    return text.replace("-", "−") if text.strip("+-0.") else text.lstrip("+-")


def _typeset(text: str) -> str:
    text = text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
    return f"−{text[1:]}" if text.startswith("-") else text


def percent(share: float, decimals: int = 1) -> str:
    """0.8912 as `89.1%`."""
    return f"{_points(share, decimals)}%"


def signed(share: float, decimals: int = 1) -> str:
    """0.124 as `+12.4%`."""
    return f"{_points(share, decimals, '+')}%"


def span(low: float | None, high: float | None, decimals: int = 1, sign: str = "") -> str:
    """Two shares as `88.0 to 90.1%`."""
    if low is None or high is None:
        return NO_INTERVAL
    decimals = _decimals_apart(low, high, decimals)
    return f"{_points(low, decimals, sign)} to {_points(high, decimals, sign)}%"


def _decimals_apart(low: float, high: float, least: int) -> int:
    """The fewest decimals that keep a narrow interval from reading as a point, if any do."""
    for decimals in range(least, MOST_DECIMALS + 1):
        if round(low * 100, decimals) != round(high * 100, decimals):
            return decimals
    return least


def effect_text(effect: Effect, values: Values) -> tuple[str, str]:
    """An effect's figure and its interval: as a slowdown if asked, else as a percentage."""
    if values == "slowdown":
        return signed(effect.slowdown), span(effect.slowdown_low, effect.slowdown_high, sign="+")
    return percent(effect.relative), span(effect.low, effect.high)


def amount(value: float, unit: str = "") -> str:
    """An absolute value of any size: `201,553 tps`, `0.01235 s`, `1.000e308 tps`."""
    if not value:
        text = "0"
    elif 1e-4 <= abs(value) < 1e12:
        # The exponent after rounding: 9.99996 has as many digits as 10.
        exponent = math.floor(math.log10(abs(float(f"{value:.{DIGITS - 1}e}"))))
        text = f"{value:,.{max(0, DIGITS - 1 - exponent)}f}".replace("-", "−")
    else:
        text = _typeset(f"{value:.{DIGITS - 1}e}")
    return f"{text} {unit}".rstrip()


def compact(value: float, largest: float = 0) -> str:
    """A round number on an axis: `250k`, `0.5`. Beside a `largest` of `10k`, 9,000 is `9k`."""
    for size, suffix, least in ((1e9, "G", 1e9), (1e6, "M", 1e6), (1e3, "k", 1e4)):
        if value and least <= max(abs(value), largest) < 1e12:
            return _typeset(f"{value / size:g}{suffix}")
    return _typeset(f"{value:,g}")
