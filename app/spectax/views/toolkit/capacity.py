"""The pool of hosts that an address describes."""

from pydantic import Field

from spectax.analysis.capacity import HIGHEST_PRICE, MOST_HOSTS, Capacity, capacity
from spectax.analysis.comparison.types import Comparison
from spectax.model.errors import InputError
from spectax.views.toolkit.arguments import FormQuery

DEFAULT_CEILING = 80


class CapacityQuery(FormQuery):
    hosts: int | None = Field(None, ge=1, le=MOST_HOSTS, description="How many run the load.")
    peak: float | None = Field(None, ge=1, le=100, description="Their utilisation, in percent.")
    ceiling: float = Field(DEFAULT_CEILING, ge=1, le=100, description="The most to allow.")
    price: float | None = Field(None, ge=0, le=HIGHEST_PRICE, description="Of a host for a year.")


def capacity_of(comparison: Comparison, query: CapacityQuery) -> Capacity:
    if query.hosts is None or query.peak is None:
        place = "hosts" if query.hosts is None else "peak"
        raise InputError(place, "capacity needs both hosts and peak, such as hosts=40&peak=65")
    return capacity(comparison, query.hosts, query.peak, query.ceiling, query.price)


def capacity_if_asked(comparison: Comparison, query: CapacityQuery) -> Capacity | None:
    return capacity_of(comparison, query) if query.hosts or query.peak else None
