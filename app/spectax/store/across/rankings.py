"""Finds the few rows of a view across machines that its page shows or names."""

from collections.abc import Sequence

from sqlalchemy import select, union

from spectax.store.across.rows import StoredRows
from spectax.store.db import tables as t
from spectax.store.db.connection import AnyRow

_ORDER = ("group", "relative", "machine_order", "position")
_RANKED = (
    *("is_simulated", "is_faster", "spans_step", "is_doubtful_alone", "is_doubtful_beside_loss"),
    *("weight_class", "weight", "largest_loss", "distance", "low", "high"),
)


def in_order(stored: StoredRows, start: int, limit: int) -> Sequence[AnyRow]:
    """Give the machine's `id` and the `position` of a stretch of rows, by group and ratio."""
    rows = stored.select("machine_pk", *_ORDER).subquery()
    ordered = select(rows).order_by(*(rows.c[name] for name in _ORDER))
    stretch = ordered.offset(start).limit(limit).subquery()
    query = select(t.machines.c.id, stretch.c.position).join_from(
        stretch, t.machines, t.machines.c.pk == stretch.c.machine_pk
    )
    return stored.source.fetch(query.order_by(*(stretch.c[name] for name in _ORDER)))


def notable(stored: StoredRows, simulated: bool, most_named: int, most_drawn: int) -> list[str]:
    """Give the ids of the machines whose rows a headline can name, or a chart draw.

    `simulated` tells which rows the headline speaks for. Each ranking mirrors one in
    `reports/text/fleet.py` or `reports/charts/fleet.py`, down to how it settles a tie.
    """
    query = stored.select("machine_pk", *_ORDER, *_RANKED)
    # Each ranking has an index. But where filters pass over much of it, it is quicker to gather
    # the rows once, which the database does for a CTE that is read several times.
    rows = (query.cte() if stored.is_narrowed else query.subquery()).c
    as_listed = [rows[name] for name in _ORDER]
    by_weight = [rows.weight_class, rows.weight, *as_listed]
    every = select(rows.machine_pk)
    speaking = every.where(rows.is_simulated == simulated)
    losses = speaking.where(rows.largest_loss > 0).order_by(rows.largest_loss.desc(), *by_weight)
    by_ratio = speaking.order_by(rows.relative, *by_weight)
    rankings = [
        # The leading row, then the others that the caveats name. The leader may be among those.
        speaking.order_by(*by_weight).limit(1),
        losses.limit(most_named + 1),
        by_ratio.where(rows.is_doubtful_alone).limit(2),
        by_ratio.where(rows.is_doubtful_beside_loss).limit(2),
        speaking.order_by(rows.is_faster.desc(), rows.relative.desc(), *by_weight).limit(1),
        speaking.where(rows.spans_step).order_by(*as_listed).limit(1),
        # The headline's range.
        speaking.order_by(rows.relative).limit(1),
        speaking.order_by(rows.relative.desc()).limit(1),
        # The chart's bars, and the ends of its axis.
        every.order_by(rows.distance.desc(), *as_listed).limit(most_drawn),
        every.order_by(rows.relative).limit(1),
        every.order_by(rows.relative.desc()).limit(1),
        every.where(rows.low.is_not(None)).order_by(rows.low).limit(1),
        every.where(rows.high.is_not(None)).order_by(rows.high.desc()).limit(1),
    ]
    return stored.source.ids_of(union(*(select(ranking.subquery()) for ranking in rankings)))
