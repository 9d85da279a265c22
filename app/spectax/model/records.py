"""A machine's stored results, in the shape that an analysis takes."""

from dataclasses import dataclass, field
from datetime import datetime

from spectax.model.bundle import Notice
from spectax.model.measurement import Measurement
from spectax.model.state import State
from spectax.model.values import Value


@dataclass(slots=True)
class RunRecord:
    id: str
    measured_at: datetime
    """When it started or, if the bundle did not say, when it was uploaded."""
    measurements: list[Measurement] = field(default_factory=list)
    boot_id: str | None = None
    interleaved: bool | str = False
    simulated: bool = False
    source: str | None = None
    environment: dict[str, Value] = field(default_factory=dict)
    hardware: dict[str, Value] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)


@dataclass(slots=True)
class ConfigRecord:
    id: str
    label: str
    """Its given label, or what sets it apart; no two on a machine are alike."""
    position: int
    """Its place among all the machine's configurations by first upload, which picks its colour."""
    state: State
    runs: list[RunRecord] = field(default_factory=list)
    """In upload order, without those withdrawn or filtered out; so it may be empty."""


@dataclass(slots=True)
class MachineRecord:
    id: str
    name: str
    cpu_model: str
    configs: list[ConfigRecord] = field(default_factory=list)
    pinned_baseline: str | None = None
