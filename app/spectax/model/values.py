"""Spellings of one parameter value."""

import math
import re

Value = str | bool | int | float

# No leading zeros: "007" is a name.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,3})?", re.ASCII)


def squeeze(text: str) -> str:
    """`text` with each stretch of white space as one space."""
    return " ".join(text.split())


def param_value(value: Value) -> Value:
    """The one spelling of a parameter's value: `100`, `100.0` and `"100"` all give `100`."""
    if isinstance(value, str):
        text = squeeze(value)
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
            return text
        # Versions 4.1 and 4.10 differ, so a fraction is a number only in its shortest spelling.
        if not float(text).is_integer() and text.endswith("0") and "e" not in text.lower():
            return text
        value = float(text)
    if isinstance(value, bool):
        return value
    if abs(value) >= 10**15:
        return str(value)
    return int(value) if value == int(value) else value
