"""A result in brief: all that is needed to rank and count it among thousands."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from spectax.analysis.comparison.types import DEFAULT_THRESHOLD
from spectax.analysis.comparison.weight import largest_loss, may_hide_loss
from spectax.analysis.fleet.types import FleetPair, FleetResult
from spectax.model.warnings import SpansStep


class Brief(NamedTuple):
    is_provisional: bool
    is_single_host: bool
    is_inconclusive: bool
    is_alternated: bool
    spans_step: bool
    largest_loss: float
    is_doubtful_alone: bool
    """It may hide a loss that is worth words, if the headline tells of no other."""
    is_doubtful_beside_loss: bool


class Census(NamedTuple):
    """How many of some results are of each kind that a headline counts."""

    results: int
    provisional: int
    single_host: int
    inconclusive: int
    alternated: int
    losses: int
    doubtful_alone: int
    doubtful_beside_loss: int

    @classmethod
    def of(cls, briefs: Sequence[Brief]) -> Self:
        return cls(
            results=len(briefs),
            provisional=sum(brief.is_provisional for brief in briefs),
            single_host=sum(brief.is_single_host for brief in briefs),
            inconclusive=sum(brief.is_inconclusive for brief in briefs),
            alternated=sum(brief.is_alternated for brief in briefs),
            losses=sum(brief.largest_loss > 0 for brief in briefs),
            doubtful_alone=sum(brief.is_doubtful_alone for brief in briefs),
            doubtful_beside_loss=sum(brief.is_doubtful_beside_loss for brief in briefs),
        )

    @classmethod
    def total(cls, parts: Sequence[Self]) -> Self:
        return cls(**{name: sum(getattr(part, name) for part in parts) for name in cls._fields})


def brief_of(
    pair: FleetPair, result: FleetResult, workload: str, threshold: float = DEFAULT_THRESHOLD
) -> Brief:
    steps = [warning for warning in pair.warnings if isinstance(warning, SpansStep)]
    codes = [warning.code for warning in pair.warnings]
    return Brief(
        is_provisional=result.provisional,
        is_single_host=result.single_host,
        is_inconclusive=result.verdict == "inconclusive",
        is_alternated="not-alternated" not in codes,
        spans_step=any(step.workload == workload for step in steps),
        largest_loss=largest_loss(result),
        is_doubtful_alone=may_hide_loss(result, threshold, beside_loss=False),
        is_doubtful_beside_loss=may_hide_loss(result, threshold, beside_loss=True),
    )
