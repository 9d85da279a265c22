"""systemd-boot: a copy of the kernel's entry, chosen with `bootctl set-oneshot`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Self

from spectax.agent.campaign.cmdline import as_line
from spectax.agent.campaign.loaders.base import ENTRY, Loader, not_installed
from spectax.agent.campaign.system import CampaignError, System

_VARIABLE = "/sys/firmware/efi/efivars/{}-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
# Where no default is set, the entry that sorts first is the default. One that has no sort key and
# starts with a capital sorts after those named by a machine id or a distribution.
_ID = f"A-{ENTRY}.conf"
_COPIED_KEYS = ("linux", "initrd", "devicetree", "devicetree-overlay", "architecture")


class _Entry(NamedTuple):
    path: Path
    version: str
    is_default: bool
    is_running: bool


class SystemdBoot(Loader):
    kind: Literal["systemd-boot"] = "systemd-boot"
    entries: dict[str, Path]
    """The file of each installed release's entry."""

    @classmethod
    def find(cls, system: System) -> Self | None:
        """The host's systemd-boot, if that is what started the running kernel."""
        if not _started_kernel(system):
            return None
        if chosen := _variable(system, "LoaderEntryOneShot"):
            raise CampaignError(
                f"systemd-boot already has a one-time boot pending ({chosen}); reboot, or clear "
                "it with `bootctl set-oneshot ''`"
            )
        usable = [each for each in _listed(system) if each.version]
        if not usable:
            raise CampaignError(
                "systemd-boot has no entry with a `linux` and a `version` line to copy, as with "
                "unified kernel images. With --kexec, a campaign does without the boot loader"
            )
        # Of several entries for one release, the one that is running counts.
        usable.sort(key=lambda entry: entry.is_running)
        return cls(entries={entry.version: entry.path for entry in usable})

    def check(self, system: System, release: str, words: Sequence[str]) -> None:
        if release not in self.entries or not system.path(self.entries[release]).is_file():
            raise not_installed(release, sorted(self.entries.keys() - {release}))

    def arm(self, system: System, release: str, words: Sequence[str]) -> None:
        self.check(system, release, words)
        original = self.entries[release]
        lines = [line.strip() for line in system.read(original).splitlines() if line.strip()]
        copied = [line for line in lines if line.split()[0] in _COPIED_KEYS]
        entry = ["title Spectax campaign (this boot only)", *copied, f"options {as_line(words)}"]
        system.write(original.with_name(_ID), "\n".join(entry) + "\n")
        # With `default @saved`, bootctl calls the running entry the default. The loader itself
        # never saves a one-time entry.
        ours = [each for each in _listed(system) if each.path.name == _ID]
        if any(each.is_default and not each.is_running for each in ours):
            raise CampaignError(
                "systemd-boot would take the campaign's entry for its default; "
                "name the default with `bootctl set-default`"
            )
        system.run("bootctl", "set-oneshot", _ID)

    def is_armed(self, system: System) -> bool:
        return _variable(system, "LoaderEntryOneShot") == _ID

    def disarm(self, system: System) -> None:
        if self.is_armed(system):
            system.run("bootctl", "set-oneshot", "")
        system.remove(*{path.with_name(_ID) for path in self.entries.values()})

    @classmethod
    def disarm_any(cls, system: System) -> None:
        if _started_kernel(system):
            cls(entries={entry.version: entry.path for entry in _listed(system)}).disarm(system)


def _started_kernel(system: System) -> bool:
    return _variable(system, "LoaderInfo").startswith("systemd-boot")


def _variable(system: System, name: str) -> str:
    """The text of one of the boot loader's EFI variables, after its four bytes of attributes."""
    path = system.path(_VARIABLE.format(name))
    return path.read_bytes()[4:].decode("utf-16-le").rstrip("\0") if path.exists() else ""


def _listed(system: System) -> list[_Entry]:
    """The entries that have a file of their own and name a kernel.

    They are read from the plain listing, as systemd 252's JSON does not say which is the default.
    """
    entries = []
    for block in system.run("bootctl", "list", "--no-pager").split("\n\n"):
        fields = dict(re.findall(r"^ *([a-z-]+): (.*)$", block, re.MULTILINE))
        source = re.match(r"/.*\.conf", fields.get("source", ""))
        if source and "linux" in fields:
            entry = _Entry(
                path=Path(source[0]),
                version=fields.get("version", ""),
                is_default="(default)" in fields["title"],
                is_running="(selected)" in fields["title"],
            )
            entries.append(entry)
    return entries
