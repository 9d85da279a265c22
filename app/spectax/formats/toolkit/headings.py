"""What a heading or a column's name says of the results under it."""

import re

REPEAT_WORD = r"(run|iter(ation)?|rep(eat|etition|licate)?|sample|trial|round|attempt|row)s?"
AGAIN = re.compile(rf"\b{REPEAT_WORD}[ #_-]{{0,2}}\d+\b|^.*(\d:\d\d|\$ ).*", re.IGNORECASE)
"""What in a title says that the same was measured again: "Run 2", a time of day or a prompt."""
CONFIGURATION_WORDS = (
    r"\b(none|base(line)?|default|stock|vanilla|before|after|old|new|auto)\b"
    r"|patch|mitigat|(?<!o)pti|pcid|retp|ibrs|ibpb|stibp|ssb|mds|l1tf|smt|spectre|meltdown"
)
_CONFIGURATION = re.compile(
    rf"{CONFIGURATION_WORDS}|(\b|_)(on|off)$|\b(kernel|linux)\W+v?\d+\.\d", re.IGNORECASE
)
_DECORATION = " \t#=*-_:.,;()[]<>|`'\""
_MAX_WORDS = 6


def configuration_in(heading: str) -> str:
    """The configuration that a heading such as "## Before the patch:" names; empty if none."""
    label = " ".join(AGAIN.sub("", heading).strip(_DECORATION).split())
    return label if label.count(" ") < _MAX_WORDS and _CONFIGURATION.search(label) else ""
