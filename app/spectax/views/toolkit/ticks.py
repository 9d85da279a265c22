"""From the ticks of a filter menu to the arguments of an address.

What is shown is ticked. A browser sends only the ticks, so the form also carries what its menus
listed, and nothing that they did not list can be dropped by mistake.
"""

from collections.abc import Collection

from pydantic import BaseModel

from spectax.model.errors import InputError


class MenuState(BaseModel):
    """A menu as the page showed it."""

    name: str
    """The argument that names what is shown."""
    title: str
    hiding: str | None
    """The argument that names what is hidden. Without one, all that is shown must be named."""
    listed: list[str]
    unticked: list[str]
    strays: list[str]
    """Listed only because the address shows them, such as a test's id."""
    is_rest_ticked: bool | None
    """Whether the choices that it did not list are shown. None if it listed all."""
    showing: list[str]
    """The values of the argument `name`."""
    hidden: list[str]
    """The values of the argument `hiding`."""

    def arguments(self, ticks: Collection[str], is_rest_ticked: bool) -> dict[str, list[str]]:
        """The arguments that show what the user left ticked. There are none if that is all."""
        ticked = [value for value in self.listed if value in ticks]
        unticked = [value for value in self.listed if value not in ticks]
        rest = None if self.is_rest_ticked is None else is_rest_ticked
        if unticked == self.unticked and rest == self.is_rest_ticked:
            return self._either(self.showing, self.hidden)
        unticked = [value for value in unticked if value not in self.strays]
        if not ticked and not rest:
            raise InputError(self.title, "nothing is ticked; go back, and tick what to show")
        if rest is False:
            return self._either(ticked, [])
        if not unticked:
            return {}
        if rest and not self.hiding:
            raise InputError(
                self.title,
                "there are too many to hide just a few; go back, press None, and tick what to show",
            )
        showing = [] if rest else self._showing(ticked, unticked)
        return self._either(showing, [] if showing else unticked)

    def _showing(self, ticked: list[str], unticked: list[str]) -> list[str]:
        """What to name as shown, or nothing if it is better to name what is hidden."""
        is_choosing = bool(self.showing) or len(ticked) < len(unticked)
        if self.name != "param":
            return ticked if is_choosing or not self.hiding else []
        # Naming a parameter's value also hides the tests that lack the parameter. So that is done
        # only if the address did, or for a user who began from none and left a parameter out.
        narrowed = set(map(_parameter, unticked))
        has_blank = bool(narrowed - set(map(_parameter, ticked)))
        if self.showing or (is_choosing and has_blank):
            return [value for value in ticked if _parameter(value) in narrowed]
        return []

    def _either(self, showing: list[str], hidden: list[str]) -> dict[str, list[str]]:
        return {self.name: showing, self.hiding: hidden} if self.hiding else {self.name: showing}


def _parameter(choice: str) -> str:
    """The name in `NAME=VALUE`."""
    return choice.partition("=")[0]
