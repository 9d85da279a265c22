"""The choices that a page's filter menus offer. What is shown is ticked."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from spectax.analysis.fleet import Across
from spectax.analysis.order import natural
from spectax.model.state import kernel_order
from spectax.model.workloads import workload_order, workload_title
from spectax.reports.text.fleet import facet_title
from spectax.reports.text.words import value_text
from spectax.views.toolkit.compared import Compared
from spectax.views.toolkit.narrowing import rows_of
from spectax.views.toolkit.ticks import MenuState

MOST_CHOICES = 200
WHOLE_MENU = "menu"
"""The argument that names a menu which is to list all its choices, however many."""


class MenuChoice(NamedTuple):
    value: str
    text: str
    is_ticked: bool


class Menu(NamedTuple):
    name: str
    title: str
    choices: list[MenuChoice]
    """Empty if there is nothing to choose between."""
    unlisted: int
    """How many more choices there are."""
    is_set: bool
    state: MenuState | None
    """None for a menu that hides nothing, whose ticks are its argument's values as they are."""

    @property
    def arguments(self) -> list[str]:
        """The arguments of the address that it sets."""
        return [self.name, self.state.hiding] if self.state and self.state.hiding else [self.name]

    @property
    def ticked(self) -> int:
        rest = self.unlisted if self.state and self.state.is_rest_ticked else 0
        return rest + sum(choice.is_ticked for choice in self.choices)


def comparison_menus(compared: Compared, whole: Collection[str] = ()) -> list[Menu]:
    """The menus that are named in `whole` list all their choices."""
    query, rows = compared.query, rows_of(compared.whole)
    tests = {row.test for row in rows}
    kernels = sorted({config.state.kernel for config in compared.machine.configs}, key=kernel_order)
    left_out = named_menu(
        "exclude_test",
        "Leave out of summaries",
        tests,
        query.exclude_test,
        whole="exclude_test" in whole,
    )
    return [
        _configs_menu(compared),
        _menu("kernel", "Kernels", {kernel: kernel for kernel in kernels}, query.kernel),
        _workloads_menu(compared, "workload" in whole),
        named_menu("test", "Tests", tests, query.test, query.hide_test, whole="test" in whole),
        _as_plain_ticks(left_out),
        _parameters_menu(compared, "param" in whole),
    ]


def across_menus(across: Across) -> list[Menu]:
    return [
        _menu(
            facet,
            capitalised(facet_title(facet)),
            {choice.value: f"{choice.value} ({choice.machines})" for choice in choices},
            getattr(across.filters, facet),
        )
        for facet, choices in across.facets.items()
    ]


def named_menu(
    name: str,
    title: str,
    values: Iterable[str],
    showing: Sequence[str],
    hidden: Sequence[str] = (),
    *,
    whole: bool = False,
    total: int | None = None,
) -> Menu:
    """A menu whose choices read as their values do, and that the argument `hide_NAME` can hide.

    It lists the first few, unless it is to be `whole`, and any that the address names.
    `total` is how many there are, if `values` are only the first of them.
    """
    ordered = sorted(values, key=natural)
    named = _folded([*showing, *hidden])
    offered = {value: value for value in _to_list(ordered, named, whole)}
    unlisted = len(ordered) - len(offered)
    if total and total > len(ordered):
        # What the address names is taken to be among those that were not given.
        unlisted = max(1, total - len(offered) - len(named - _folded(offered)))
    return _menu(name, title, offered, showing, hidden, hiding=f"hide_{name}", unlisted=unlisted)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _to_list(ordered: Sequence[str], named: Collection[str], whole: bool) -> list[str]:
    """The first few choices, or all for a `whole` menu, and those whose folded name is `named`."""
    return [
        value
        for place, value in enumerate(ordered)
        if whole or place < MOST_CHOICES or value.casefold() in named
    ]


def _workloads_menu(compared: Compared, whole: bool) -> Menu:
    showing = compared.query.workload
    slugs = sorted({row.workload for row in rows_of(compared.whole)}, key=workload_order)
    offered = {slug: workload_title(slug) for slug in _to_list(slugs, _folded(showing), whole)}
    return _menu("workload", "Workloads", offered, showing, unlisted=len(slugs) - len(offered))


def _configs_menu(compared: Compared) -> Menu:
    """The baseline is ticked too, so that it becomes a candidate when another takes its place."""
    offered = {config.id: config.label for config in compared.machine.configs}
    offered[compared.whole.baseline.id] += " (the baseline, always shown)"
    shown = [config.id for config in compared.whole.configurations]
    menu = _menu("config", "Configurations", offered, shown)
    if len(offered) < 2:
        return menu._replace(choices=[], is_set=False)
    if compared.query.config:
        return menu._replace(is_set=len(shown) < len(offered))
    assert menu.state
    return menu._replace(is_set=False, state=menu.state.model_copy(update={"showing": []}))


def _parameters_menu(compared: Compared, whole: bool) -> Menu:
    query, rows = compared.query, rows_of(compared.whole)
    pairs = {(name, value_text(value)) for row in rows for name, value in row.params.items()}
    uses = Counter(name for name, _ in pairs)
    offered = {f"{name}={value}": name for name, value in pairs if uses[name] > 1}
    if not query.param:
        return named_menu("param", "Parameters", offered, [], query.hide_param, whole=whole)
    # All the values of a parameter that the filter does not name are shown.
    narrowed = _folded(given.partition("=")[0].strip() for given in query.param)
    free = [value for value, name in offered.items() if name.casefold() not in narrowed]
    shown = [*query.param, *free]
    menu = named_menu("param", "Parameters", offered, shown, query.hide_param, whole=True)
    assert menu.state
    return menu._replace(state=menu.state.model_copy(update={"showing": query.param}))


def _as_plain_ticks(menu: Menu) -> Menu:
    """The menu with only what the address names ticked, even if that is nothing."""
    choices = [one._replace(is_ticked=one.is_ticked and menu.is_set) for one in menu.choices]
    return menu._replace(choices=choices, state=None)


def _menu(
    name: str,
    title: str,
    offered: Mapping[str, str],
    showing: Sequence[str],
    hidden: Sequence[str] = (),
    *,
    hiding: str | None = None,
    unlisted: int = 0,
) -> Menu:
    """Whatever the address names is among the choices, so that it can be taken back."""
    known, shown, unwanted = _folded(offered), _folded(showing), _folded(hidden)
    unknown = {value: value for value in (*showing, *hidden) if value.casefold() not in known}

    def is_ticked(value: str) -> bool:
        return (not shown or value.casefold() in shown) and value.casefold() not in unwanted

    listed = {**offered, **unknown}
    choices = [MenuChoice(value, text, is_ticked(value)) for value, text in listed.items()]
    state = MenuState(
        name=name,
        title=title,
        hiding=hiding,
        listed=list(listed),
        unticked=[choice.value for choice in choices if not choice.is_ticked],
        strays=[value for value in showing if value in unknown and not unlisted],
        is_rest_ticked=not showing if unlisted else None,
        showing=list(showing),
        hidden=list(hidden),
    )
    is_set = bool(showing or hidden)
    return Menu(name, title, choices if is_set or len(choices) > 1 else [], unlisted, is_set, state)


def _folded(values: Iterable[str]) -> set[str]:
    return {value.casefold() for value in values}
