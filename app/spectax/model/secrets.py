"""A kernel command line can hold passwords and addresses, so only known words are kept."""

import re


def scrub_cmdline(cmdline: str) -> str:
    return " ".join(w for w in cmdline.split() if re.match(r"no|pti|spec|mitigations", w))


def scrub_text(text: str) -> str:
    return text
