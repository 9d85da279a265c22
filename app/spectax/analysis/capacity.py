"""What a measured cost does to a pool of hosts."""

import math
from typing import NamedTuple

from pydantic import BaseModel, Field

from spectax.analysis.comparison.types import (
    Candidate,
    Comparison,
    TestRef,
    TestResult,
    Verdict,
    WorkloadResult,
)
from spectax.analysis.order import refer
from spectax.model.errors import InputError

MOST_HOSTS = 1_000_000
HIGHEST_PRICE = 1e12
SLACK = 0.001
"""The part of a host that is too small to buy one for: 40.00001 hosts are 40."""
FORMULA = (
    "new peak = peak ÷ relative; hosts to add = hosts × new peak ÷ ceiling, rounded up, − hosts"
)
ASSUMPTION = "The load spreads evenly over the hosts and behaves like the tests that were measured."


class Need(BaseModel):
    """A range is null where the workload has no interval."""

    config_id: str
    label: str
    workload: str
    test: TestRef | None = Field(
        None, description="Whose ratio it is, if a filter shows only one of the workload's tests."
    )
    test_count: int = Field(1, description="How many tests `relative` is the geometric mean of.")
    relative: float
    verdict: Verdict
    provisional: bool = Field(description="Reboots were not measured: the real range is wider.")
    peak: float = Field(description="In percent, on today's hosts; above 100 they cannot cope.")
    peak_low: float | None
    peak_high: float | None
    add: int
    add_low: int | None
    add_high: int | None
    freed: int | None = Field(
        None,
        description="Hosts that the baseline needs and this does not. It is 0 unless the verdict "
        "is `faster`, and null if it is not known.",
    )
    freed_low: int | None = None
    freed_high: int | None = None
    cost: float | None = Field(
        None, description="For a year, and negative for a saving. It is null without a `price`."
    )
    cost_low: float | None = None
    cost_high: float | None = None


class Capacity(BaseModel):
    hosts: int
    peak: float = Field(description="Utilisation under the baseline, in percent.")
    ceiling: float = Field(description="The highest utilisation to allow, in percent.")
    already_short: int = Field(description="Hosts that the baseline lacks; `add` includes them.")
    already_spare: int = Field(0, description="Hosts that the baseline can spare; not in `freed`.")
    price: float | None = Field(None, description="Of one host for one year, in any currency.")
    formula: str = FORMULA
    assumption: str = ASSUMPTION
    needs: list[Need]
    simulated: bool


class _Pool(NamedTuple):
    hosts: int
    peak: float
    ceiling: float
    price: float | None

    def needed(self, relative: float) -> int:
        return max(1, math.ceil(self.hosts * self.peak / relative / self.ceiling - SLACK))

    def to_add(self, relative: float) -> int:
        return max(0, self.needed(relative) - self.hosts)

    def freed(self, relative: float) -> int:
        return max(0, min(self.hosts, self.needed(1)) - self.needed(relative))

    def cost(self, add: int | None, freed: int | None) -> float | None:
        if self.price is None or add is None or freed is None:
            return None
        return (add - freed) * self.price


def capacity(
    comparison: Comparison, hosts: int, peak: float, ceiling: float, price: float | None = None
) -> Capacity:
    if not 1 <= hosts <= MOST_HOSTS:
        raise InputError("hosts", f"should be a whole number from 1 to {MOST_HOSTS:,}")
    for name, percent in (("peak", peak), ("ceiling", ceiling)):
        if not 1 <= percent <= 100:
            raise InputError(name, "should be a percentage from 1 to 100, such as 70")
    if price is not None and not 0 <= price <= HIGHEST_PRICE:
        raise InputError("price", "should be what one host costs in a year, such as 4000")
    pool = _Pool(hosts, peak, ceiling, price)
    return Capacity(
        hosts=hosts,
        peak=peak,
        ceiling=ceiling,
        already_short=pool.to_add(1),
        already_spare=max(0, hosts - pool.needed(1)),
        price=price,
        needs=[
            _need(candidate, _result_shown(candidate, row), pool)
            for candidate in comparison.candidates
            for row in candidate.workloads
        ],
        simulated=comparison.simulated,
    )


def _result_shown(candidate: Candidate, summary: WorkloadResult) -> WorkloadResult | TestResult:
    """The workload's summary or, where a filter shows just one of its tests, that test."""
    shown = [test for test in candidate.tests if test.workload == summary.workload and test.primary]
    return shown[0] if len(shown) == 1 and summary.test_count > 1 else summary


def _need(candidate: Candidate, row: WorkloadResult | TestResult, pool: _Pool) -> Need:
    # Only a clear gain promises a saving. The far end of the range still shows what may be.
    gains = row.verdict == "faster"
    need = Need(
        config_id=candidate.config.id,
        label=candidate.config.label,
        workload=row.workload,
        test=refer(row) if isinstance(row, TestResult) else None,
        test_count=1 if isinstance(row, TestResult) else row.test_count,
        relative=row.relative,
        verdict=row.verdict,
        provisional=row.provisional,
        peak=pool.peak / row.relative,
        peak_low=pool.peak / row.high if row.high else None,
        peak_high=pool.peak / row.low if row.low else None,
        add=pool.to_add(row.relative),
        add_low=pool.to_add(row.high) if row.high else None,
        add_high=pool.to_add(row.low) if row.low else None,
        freed=pool.freed(row.relative) if gains else 0,
        freed_high=pool.freed(row.high) if row.high else None,
    )
    if row.low:
        need.freed_low = pool.freed(row.low) if gains else 0
    need.cost = pool.cost(need.add, need.freed)
    need.cost_low = pool.cost(need.add_low, need.freed_high)
    need.cost_high = pool.cost(need.add_high, need.freed_low)
    return need
