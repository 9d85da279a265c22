"""A workload across machines, in words."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from spectax.analysis.comparison.weight import has_clear_loss
from spectax.analysis.fleet.briefs import Brief, Listing
from spectax.analysis.fleet.types import Across, Cell, FleetConfig, FleetPair, Group, Row
from spectax.model.phrases import count, joined, listed, quoted, shortened
from spectax.model.workloads import workload_title
from spectax.reports.text import exposure
from spectax.reports.text.effects import no_interval_text, sentence, worst_test_text
from spectax.reports.text.headline import (
    Headline,
    capitalised_subject,
    certainty,
    is_saving,
    seems_plural,
)
from spectax.reports.text.ranking import (
    MOST_NAMED,
    Placed,
    Unlisted,
    alternation_caveats,
    loss_caveats,
    spanned_steps,
)
from spectax.reports.text.steps import step_caveats
from spectax.reports.text.terms import COSTS, Terms
from spectax.reports.text.words import (
    SIMULATED,
    marked_simulated,
    provisional_text,
    why_provisional,
)

_FACETS = {"cpu": "CPU model", "vendor": "CPU vendor", "virtualization": "virtualisation"}


def facet_title(facet: str) -> str:
    return _FACETS.get(facet, facet)


def group_title(group: Group) -> str:
    return marked_simulated(group.name, group.simulated)


def machine_title(row: Row) -> str:
    return marked_simulated(row.machine.name, row.pair.simulated)


def pair_title(pair: FleetPair) -> str:
    title = f"{pair.config.label} against {pair.baseline.label}"
    return f"{title}, across kernels" if pair.cross_kernel else title


def open_text(across: Across, config: FleetConfig) -> str:
    """The vulnerabilities that it leaves open, with their CVEs, for a table."""
    if not _has_titles_only(config):
        return exposure.open_cell(config)
    cves = {title: ", ".join(across.cves.get(title, ())) for title in config.exposed}
    return joined([f"{title} ({ids})" if ids else title for title, ids in cves.items()])


def leaves_open(across: Across, config: FleetConfig) -> str:
    if _has_titles_only(config):
        return f"leaves open {open_text(across, config)}"
    return exposure.leaves_open(config)


def _has_titles_only(config: FleetConfig) -> bool:
    """Whether it comes from a permalink of the first release, which froze no side's own CVEs."""
    return bool(config.exposed) and not config.exposure


class BySpeed(NamedTuple):
    faster: FleetConfig
    slower: FleetConfig


def by_speed(row: Cell) -> BySpeed:
    if row.result.relative > 1:
        return BySpeed(faster=row.pair.config, slower=row.pair.baseline)
    return BySpeed(faster=row.pair.baseline, slower=row.pair.config)


def faster_side_text(row: Cell) -> str:
    """What the faster side leaves open, in brief and without the CVEs."""
    faster = by_speed(row).faster
    if _has_titles_only(faster):
        return f"leaves open: {listed(faster.exposed)}"
    return exposure.open_in_brief(faster)


def pair_exposure(across: Across, pair: FleetPair) -> str:
    sides = pair.baseline, pair.config
    return " ".join(f"{quoted(config.label)} {leaves_open(across, config)}." for config in sides)


def left_out_lines(across: Across) -> list[str]:
    lines = []
    for entry in across.left_out:
        names = [machine.name for machine in entry.machines[:3]]
        more = f" and {entry.count - len(names):,} more" if entry.count > len(names) else ""
        who = f"{count(entry.count, 'machine')} left out"
        who += f" ({'; '.join(names)}{more})" if names else ""
        lines.append(f"{who}{', in each case because' if entry.count > 1 else ':'} {entry.reason}.")
    return lines


def fleet_headline(
    across: Across, listing: Listing | None = None, terms: Terms = COSTS
) -> Headline:
    """Give the headline of a view. With a `listing`, the view need not hold its rows."""
    listing = listing or Listing.of(across)
    title, briefs = workload_title(across.workload), listing.briefs
    if not briefs and any(values for _, values in across.filters):
        return Headline(f"No machine that ran {title} passes these filters.", [])
    if not briefs:
        return Headline(f"No machine here has two configurations that ran {title}.", [])
    # Simulated machines must not speak for measured ones.
    every = range(len(briefs))
    rows = [index for index in every if not briefs[index].simulated] or list(every)
    caveats = [SIMULATED] if briefs[rows[0]].simulated else []
    if len(rows) < len(briefs):
        caveats.append("Simulated machines are shown apart, and do not count here.")
    caveats += _doubts([briefs[index] for index in rows])
    for row in listing.load([index for index in rows if briefs[index].spans_step][:1]):
        steps = spanned_steps([row.pair], [across.workload])
        caveats.append(f"{row.machine.name}: {' '.join(step_caveats(steps, terms))}")
    caveats += alternation_caveats([not briefs[index].is_alternated for index in rows])
    rows.sort(key=lambda index: briefs[index].weight)
    worst = listing.row(rows[0])
    where = f" on {shortened(worst.machine.name)}"
    caveats += _loss_caveats(across, listing, rows, has_clear_loss(worst.result), terms)
    best = listing.row(max(rows, key=lambda i: (briefs[i].verdict == "faster", briefs[i].relative)))
    if is_saving(best.result):
        gainer = f"{quoted(best.pair.config.label)} measured faster on {best.machine.name}"
        doubt = "" if best.result.verdict == "faster" else ", which may be noise"
        if best.result.low is None:
            doubt = f", but {no_interval_text(best.result)}"
        caveats.append(f"{gainer}{doubt}; it {leaves_open(across, best.pair.config)}.")
    if worst.pair.cross_kernel:
        caveats.append(
            f"The pair{where} differs in its kernel, and all that changed with it counts."
        )
    if len(rows) > 1:
        spread = _spread(listing, rows, title, terms)
        return Headline(f"{spread}; {_largest_cost(across, worst, where, terms)}.", caveats)
    subject = worst.pair.subject
    if subject != worst.pair.config.label:
        subject = capitalised_subject(subject)
    text = sentence(subject, across.workload, worst.result, where, _is_plural(worst.pair), terms)
    return Headline(f"{text}.", caveats)


def _is_plural(pair: FleetPair) -> bool:
    return seems_plural(pair.subject) if pair.plural is None else pair.plural


def _loss_caveats(
    across: Across, listing: Listing, rows: Sequence[int], is_loss_told: bool, terms: Terms
) -> list[str]:
    """Tell of the other losses. `rows` start with the leading one, and few of them are loaded."""
    briefs, has_lead = listing.briefs, is_loss_told or len(rows) == 1
    others = rows[1:] if has_lead else rows
    losses = [index for index in others if briefs[index].largest_loss]
    losses.sort(key=lambda index: briefs[index].largest_loss, reverse=True)
    if is_loss_told:
        doubts = [index for index in others if briefs[index].is_doubtful_beside_loss]
    else:
        doubts = [index for index in others if briefs[index].is_doubtful_alone]
    doubts.sort(key=lambda index: briefs[index].relative)
    named = {*losses[:MOST_NAMED], *doubts[:1]}
    listed_rows = listing.load([rows[0], *(index for index in others if index in named)])
    pairs = Counter(listing.machine_ids[index] for index in rows)
    lead, *placed = (_placed(across, row, pairs) for row in listed_rows)
    unlisted = Unlisted(losses=len(set(losses) - named), doubts=len(set(doubts) - named))
    return loss_caveats(lead if has_lead else None, placed, across.threshold, terms, unlisted)


def _placed(across: Across, row: Row, pairs: Counter[str]) -> Placed:
    """`pairs` counts each machine's rows."""
    where = f" on {shortened(row.machine.name)}" if pairs.total() > 1 else ""
    if pairs[row.machine.id] > 1:
        where += f" with {quoted(row.pair.config.label)}"
    return Placed(across.workload, row.result, where)


def _doubts(results: Sequence[Brief]) -> list[str]:
    def some(number: int) -> str:
        return f"{number:,} of {len(results):,} results {'is' if number == 1 else 'are'}"

    doubts = []
    if provisional := sum(result.provisional for result in results):
        partly = f"{some(provisional)} provisional: {why_provisional(results)}."
        doubts.append(provisional_text(results) if provisional == len(results) else partly)
    if len(results) > 1 and (unsure := sum(r.verdict == "inconclusive" for r in results)):
        doubts.append(f"{some(unsure)} inconclusive.")
    return doubts


def _spread(listing: Listing, rows: Sequence[int], title: str, terms: Terms) -> str:
    ratios = [listing.briefs[index].relative for index in rows]
    machines = count(len({listing.machine_ids[index] for index in rows}), "machine")
    return f"On {machines}, {title} runs at {terms.levels(min(ratios), max(ratios), 'its own')}"


def _largest_cost(across: Across, worst: Row, where: str, terms: Terms) -> str:
    result = worst.result
    if not has_clear_loss(result):
        return "no summary is clearly slower"
    if result.verdict != "slower":
        subject = shortened(worst.pair.subject, 120)
        return sentence(subject, across.workload, result, where, _is_plural(worst.pair), terms)
    cost = f"the largest {certainty(result)} {terms.cost} is {terms.loss(result)}"
    cause = shortened(worst.pair.subject, 120)
    return f"{cost}{where}, for {cause}{worst_test_text(result, terms)}"
