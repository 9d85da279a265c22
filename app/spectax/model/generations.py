"""The generation of a CPU whose model a hypervisor hides."""

import re
from collections.abc import Mapping

from spectax.model.cpu import cpu_name
from spectax.model.values import Value

_HIDDEN_MODEL = re.compile(r"(AMD EPYC|Intel Xeon)( @ \S+| \(with IBPB\))?", re.IGNORECASE)
_GENERATIONS = {
    (23, range(0x00, 0x10)): "Naples",
    (23, range(0x30, 0x40)): "Rome",
    (25, range(0x00, 0x10)): "Milan",
    (25, range(0x10, 0x20)): "Genoa",
    (25, range(0xA0, 0xB0)): "Bergamo",
    (26, range(0x00, 0x20)): "Turin",
    (6, (63,)): "Haswell",
    (6, (79,)): "Broadwell",
    (6, (85,)): "Skylake or Cascade Lake",
    (6, (106,)): "Ice Lake",
    (6, (143,)): "Sapphire Rapids",
    (6, (207,)): "Emerald Rapids",
    (6, (173,)): "Granite Rapids",
}
"""By the family and the models that CPUID reports."""


def cpu_with_generation(spelling: str, hardware: Mapping[str, Value]) -> str:
    """The CPU's name, with its generation if the name alone fits several."""
    name, family, model = cpu_name(spelling), hardware.get("family"), hardware.get("model")
    if family is None or not _HIDDEN_MODEL.fullmatch(name):
        return name
    for (known_family, models), generation in _GENERATIONS.items():
        if str(family) == str(known_family) and str(model) in map(str, models):
            return f"{name} ({generation})"
    return f"{name} (family {family}{'' if model is None else f', model {model}'})"
