"""Kernel command lines, as lists of words."""

import re
from collections.abc import Sequence

from spectax.agent.campaign.system import System
from spectax.model.secrets import scrub_cmdline

MARKER = "spectax.boot"
"""The parameter that tells a campaign's boot from any other."""
SAFETY_WORDS = ("panic=10", "rd.shell=0", "rd.emergency=reboot")
"""They make the kernel and the initramfs reboot, and so return to the usual system, on a fault."""
MAX_LENGTH = 1800
"""The kernel takes 2,047 characters, of which the boot loader and the campaign need some."""

_WORD = re.compile(r'(?:[^\s"]|"[^"]*")+')
_OF_THE_LOADER = ("BOOT_IMAGE", "initrd")
_FOR_INIT = "--"


def name_of(word: str) -> str:
    """A parameter's name. The kernel takes `-` and `_` in it for the same."""
    return word.partition("=")[0].replace("-", "_")


OWN_NAMES = (MARKER, *map(name_of, SAFETY_WORDS), *_OF_THE_LOADER)
"""The parameters that a plan may not set, as the campaign or the boot loader does."""


def running_words(system: System) -> list[str]:
    """The running kernel's parameters, without their quotation marks."""
    return [word.replace('"', "") for word in _WORD.findall(system.read("/proc/cmdline"))]


def configured_words(system: System) -> list[str]:
    """The running kernel's parameters, without those that the boot loader adds by itself."""
    return [word for word in running_words(system) if name_of(word) not in _OF_THE_LOADER]


def in_campaign_boot(system: System) -> bool:
    return any(name_of(word) == MARKER for word in running_words(system))


def without_own(words: Sequence[str]) -> list[str]:
    return [word for word in words if name_of(word) not in OWN_NAMES]


def without_secret(word: str) -> str:
    """The word as it may leave the host: without its value, unless that is known to be harmless."""
    return scrub_cmdline(word) or word.partition("=")[0]


def matches(word: str, pattern: str) -> bool:
    """Whether `pattern` is this very word or, if it has no value, the word's name."""
    _, has_value, value = pattern.partition("=")
    return name_of(word) == name_of(pattern) and (not has_value or word.partition("=")[2] == value)


def changed(words: Sequence[str], *, add: Sequence[str], remove: Sequence[str] = ()) -> list[str]:
    """The words less those that match `remove`, with `add` last of those that the kernel reads."""
    end = words.index(_FOR_INIT) if _FOR_INIT in words else len(words)
    kept = [word for word in words[:end] if not any(matches(word, each) for each in remove)]
    return [*kept, *add, *words[end:]]


def as_line(words: Sequence[str]) -> str:
    """The words as the kernel reads them, with quotation marks around any that has a space."""
    return " ".join(f'"{word}"' if " " in word else word for word in words)
