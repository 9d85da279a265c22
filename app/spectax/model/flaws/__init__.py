"""What is known of each CPU flaw, and how to look it up."""

import re
from collections.abc import Collection, Sequence

from spectax.model.cpu import cpu_vendor
from spectax.model.flaws.catalog import PART_RECORDS, RECORDS, SMT_PART
from spectax.model.flaws.record import MAKERS, VECTORS, Flaw, Part, Vector

FLAWS = {record.name: record for record in RECORDS}
PART_FLAWS = {record.name: record for record in PART_RECORDS}
_ORDER = {name: position for position, name in enumerate(FLAWS)}


def flaw(name: str) -> Flaw:
    return FLAWS.get(name) or PART_FLAWS.get(name) or Flaw(name, name)


def flaw_order(name: str) -> tuple[int, str]:
    return _ORDER.get(name, len(_ORDER)), name


def parts_of(name: str) -> Sequence[Part]:
    parts = flaw(name).parts
    return [SMT_PART] if parts is None else parts


def vectors_of(name: str) -> list[Vector]:
    """All the vectors of a flaw and its parts, in the order of the kernel's table."""
    found = {*flaw(name).vectors, *(vector for part in parts_of(name) for vector in part.vectors)}
    return [vector for vector in VECTORS if vector in found]


def may_be_by(cpu_model: str, makers: Collection[str]) -> bool:
    """False only for a CPU that is known to be another maker's."""
    maker = cpu_vendor(cpu_model)
    return maker in makers or maker not in MAKERS


def file_name(spelling: str) -> str:
    """The sysfs file's name, from its path or from lscpu's label."""
    label = spelling.lower().rpartition("vulnerabilities/")[2].strip(" :")
    return re.sub(r"[\s_-]+", "_", label).removeprefix("vulnerability_") or spelling
