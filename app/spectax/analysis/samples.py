"""One test's samples, by configuration, host, boot and run."""

from datetime import datetime

from pydantic import BaseModel, Field

from spectax.analysis.comparison.types import MachineRef, TestRef


class SampledRun(BaseModel):
    id: str
    measured_at: datetime
    unit: str
    mean: float
    count: int
    stddev: float | None = Field(description="Only for a result that was given without samples.")
    samples: list[float]
    outliers: list[float]


class SampledBoot(BaseModel):
    host: str | None
    boot_id: str | None
    runs: list[SampledRun]


class SampledHost(BaseModel):
    name: str | None = Field(description="Null for the runs that name no host.")
    mean: float = Field(description="Of its boots, in the test's unit.")
    odd: bool = Field(description="Its value, or its own ratio, lies far from the other hosts'.")


class SampledConfig(BaseModel):
    id: str
    label: str
    position: int
    hosts: list[SampledHost] = Field(description="Empty unless the runs name several hosts.")
    boots: list[SampledBoot]


class Samples(BaseModel):
    machine: MachineRef
    test: TestRef
    configs: list[SampledConfig] = Field(description="The baseline first.")
    simulated: bool
