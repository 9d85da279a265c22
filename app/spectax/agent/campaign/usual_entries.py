"""Keeps a campaign's parameters out of the host's own boot entries.

Without a `kernel/cmdline` file, kernel-install gives an entry the running kernel's parameters.
Debian runs it for each new kernel and each rebuilt initramfs, if systemd-boot is installed.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from spectax.agent.campaign import cmdline
from spectax.agent.campaign.loaders.base import ENTRY
from spectax.agent.campaign.system import CampaignError, System
from spectax.model.phrases import joined

_USUAL_LINE = Path("/etc/kernel/cmdline.spectax-campaign")
_KERNEL_INSTALL_LINE = Path("/etc/kernel/cmdline")
_VENDORS_LINE = Path("/usr/lib/kernel/cmdline")
_FILES_WITH_PARAMETERS = (
    *(f"{partition}/loader/entries/*.conf" for partition in ("boot", "boot/efi", "efi")),
    *("boot/grub*/grub.cfg", "boot/grub*/grubenv", "boot/efi/EFI/*/grub.cfg"),
    *("etc/default/grub", "etc/kernel/cmdline"),
)
_MARK = f"{cmdline.MARKER}="
_MARKED_OPTIONS = re.compile(rf"^([ \t]*options[ \t]+).*{re.escape(_MARK)}.*$", re.MULTILINE)


def protect(system: System) -> None:
    """Keep the usual boot's parameters, and have kernel-install take those until `release`."""
    system.make_folder(_USUAL_LINE.parent)
    system.write(_USUAL_LINE, cmdline.as_line(cmdline.configured_words(system)) + "\n")
    if not any(system.path(each).exists() for each in (_KERNEL_INSTALL_LINE, _VENDORS_LINE)):
        system.link(_KERNEL_INSTALL_LINE, _USUAL_LINE.name)


def release(system: System) -> None:
    link = system.path(_KERNEL_INSTALL_LINE)
    if link.is_symlink() and link.readlink() == Path(_USUAL_LINE.name):
        system.remove(_KERNEL_INSTALL_LINE)
    system.remove(_USUAL_LINE)
    system.remove_if_empty(_USUAL_LINE.parent)


def restorer(system: System, tell: Callable[[str], None]) -> Callable[[], None]:
    """A function that gives marked entries their usual parameters back, even after `release`."""
    usual = system.read(_USUAL_LINE).strip()

    def restore() -> None:
        for file in _marked_files(system):
            text, found = _MARKED_OPTIONS.subn(lambda line: line[1] + usual, system.read(file))
            if found and usual:
                # `fault` reports a file that cannot be written.
                with suppress(OSError):
                    system.write(file, text, mode=system.path(file).stat().st_mode & 0o777)
                    tell(f"{file} had a campaign's parameters, and has the usual ones again.")

    return restore


def fault(system: System) -> str:
    """Which of the host's own boot files have a campaign's parameters. It is empty if none has."""
    files = [str(file) for file in _marked_files(system)]
    if not files:
        return ""
    return (
        f"a campaign's parameters were copied into {joined(files)}; "
        f"put the usual ones back in each line with {_MARK}, and reboot"
    )


def require_unmarked(system: System) -> None:
    if found := fault(system):
        raise CampaignError(found)


def _marked_files(system: System) -> list[Path]:
    paths = [path for pattern in _FILES_WITH_PARAMETERS for path in system.root.glob(pattern)]
    files = [system.name_of(path) for path in sorted(paths) if ENTRY not in path.name]
    return [file for file in files if _MARK in system.read(file)]
