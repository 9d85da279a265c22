"""GRUB: an entry in custom.cfg, chosen once through `next_entry`, as `grub-reboot` does.

Red Hat's layout gets the same entry. A new file in /boot/loader/entries could sort first there,
and so become the default.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from spectax.agent.campaign.loaders.base import BOOT, ENTRY, Loader, kernel_files
from spectax.agent.campaign.system import CampaignError, System

_WRITABLE_FILE_SYSTEMS = ("ext2", "fat", "xfs")
"""As GRUB names them: ext2 stands for ext3 and ext4 too."""
_ENVIRONMENT_HEADER = "# GRUB Environment Block\n"
_BEGIN = "\n### BEGIN spectax campaign ###\n"
_END = "### END spectax campaign ###\n"
_OUR_PART = re.compile(f"{_BEGIN}.*?{_END}", re.DOTALL)
_UNQUOTABLE = re.compile(r"['\\]")

# The entry exists only in the boot that chose it, and only once GRUB has read back that it forgot
# the choice. If the kernel does not load, `reboot` keeps GRUB from waiting in its menu. Some
# arm64 kernels are compressed, and need `gzio`.
_SCRIPT = """\
if [ "${{default}}" = "{entry}" ]; then
  load_env next_entry
  if [ -z "${{next_entry}}" ]; then
    menuentry 'Spectax campaign (this boot only)' --unrestricted --id {entry} {{
      insmod gzio
      search --no-floppy --fs-uuid --set=root {uuid}
      if linux {linux}; then
        if {initrd}; then
          boot
        fi
      fi
      reboot
    }}
  fi
fi
"""


class Grub(Loader):
    kind: Literal["grub"] = "grub"
    folder: Path
    """Where grub.cfg and grubenv are."""
    tools: str
    """How its programs' names start: `grub` on Debian, `grub2` on Red Hat."""
    had_custom: bool
    had_next_entry: bool
    """Whether an earlier one-time boot left an empty `next_entry`, which then stays."""

    @classmethod
    def find(cls, system: System) -> Self | None:
        """The host's GRUB, if it has one. Refuses one that cannot boot an entry just once."""
        folder = _folder(system)
        if folder is None:
            return None
        tools = _tools(system)
        _require_one_time_boots(system, folder, tools)
        chosen = _next_entry(system, folder)
        if chosen:
            raise CampaignError(
                f"GRUB already has a one-time boot pending (next_entry={chosen}); reboot, or clear "
                f"it with `{tools}-editenv {folder}/grubenv unset next_entry`"
            )
        return cls(
            folder=folder,
            tools=tools,
            had_custom=system.path(folder / "custom.cfg").exists(),
            had_next_entry=chosen is not None,
        )

    def check(self, system: System, release: str, words: Sequence[str]) -> None:
        self._script(system, release, words)

    def arm(self, system: System, release: str, words: Sequence[str]) -> None:
        script = self._script(system, release, words)
        others = _OUR_PART.sub("", system.read(self._custom(system)))
        self._write_custom(system, others + _BEGIN + script + _END)
        self._edit_environment(system, "set", f"next_entry={ENTRY}")

    def is_armed(self, system: System) -> bool:
        return _next_entry(system, self.folder) == ENTRY

    def disarm(self, system: System) -> None:
        chosen = _next_entry(system, self.folder)
        if chosen == ENTRY and self.had_next_entry:
            self._edit_environment(system, "set", "next_entry=")
        elif chosen in (ENTRY, "") and not self.had_next_entry:
            self._edit_environment(system, "unset", "next_entry")
        custom = self._custom(system)
        system.remove_unfinished(custom)
        others, found = _OUR_PART.subn("", system.read(custom))
        if found and (others or self.had_custom):
            self._write_custom(system, others)
        elif found:
            system.remove(custom)

    @classmethod
    def disarm_any(cls, system: System) -> None:
        if folder := _folder(system):
            grub = cls(folder=folder, tools=_tools(system), had_custom=False, had_next_entry=False)
            grub.disarm(system)

    def _script(self, system: System, release: str, words: Sequence[str]) -> str:
        files = kernel_files(system, release)

        def as_grub_sees(path: Path) -> str:
            return _quoted(system.run(f"{self.tools}-mkrelpath", system.path(path)))

        uuid = system.run(f"{self.tools}-probe", "--target=fs_uuid", system.path(files.image))
        initrds = [as_grub_sees(path) for path in files.initrds]
        return _SCRIPT.format(
            entry=ENTRY,
            uuid=_quoted(uuid),
            linux=" ".join([as_grub_sees(files.image), *map(_quoted, words)]),
            initrd=" ".join(["initrd", *initrds]) if initrds else "true",
        )

    def _custom(self, system: System) -> Path:
        """custom.cfg or, if that is a link, the file that it leads to."""
        return system.name_of(system.path(self.folder / "custom.cfg").resolve())

    def _write_custom(self, system: System, text: str) -> None:
        custom = self._custom(system)
        path = system.path(custom)
        system.write(custom, text, mode=path.stat().st_mode & 0o777 if path.exists() else 0o600)

    def _edit_environment(self, system: System, *arguments: str) -> None:
        system.run(f"{self.tools}-editenv", system.path(self.folder / "grubenv"), *arguments)
        system.sync()


def _quoted(word: str) -> str:
    """A word as data: GRUB gives no character a meaning between single quotation marks."""
    if _UNQUOTABLE.search(word):
        raise CampaignError(f"GRUB would change the quotation mark or backslash in {word}")
    return f"'{word}'"


def _tools(system: System) -> str:
    return "grub2" if system.locate("grub2-editenv") else "grub"


def _folder(system: System) -> Path | None:
    """The folder of the grub.cfg that holds the menu, rather than one that only leads to it."""
    folders = [BOOT / "grub2", BOOT / "grub"]
    if system.path("/sys/firmware/efi").exists():
        vendors = sorted(system.path(BOOT / "efi/EFI").glob("*"))
        folders = [BOOT / "efi/EFI" / path.name for path in vendors if path.is_dir()] + folders
    configured = [folder for folder in folders if system.path(folder / "grub.cfg").is_file()]
    with_menu = [
        folder
        for folder in configured
        if re.search(r"\b(menuentry|blscfg)\b", system.read(folder / "grub.cfg"))
    ]
    return next(iter(with_menu or configured), None)


def _next_entry(system: System, folder: Path) -> str | None:
    found = re.search(r"^next_entry=(.*)$", system.read(folder / "grubenv"), re.MULTILINE)
    return found[1] if found else None


def _require_one_time_boots(system: System, folder: Path, tools: str) -> None:
    def refuse(reason: str) -> CampaignError:
        return CampaignError(
            f"GRUB cannot boot an entry just once here: {reason}. "
            "With --kexec, a campaign does without the boot loader"
        )

    script = system.read(folder / "grub.cfg")
    if "save_env next_entry" not in script:
        raise refuse(f"{folder}/grub.cfg does not clear next_entry")
    if "custom.cfg" not in script:
        raise refuse(f"{folder}/grub.cfg does not read custom.cfg")
    environment = folder / "grubenv"
    if not system.read(environment).startswith(_ENVIRONMENT_HEADER):
        raise refuse(f"{environment} is missing or damaged (`{tools}-editenv - create` makes it)")
    path = system.path(environment)
    if not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        raise refuse(f"{folder} is read-only")
    layers = system.run(f"{tools}-probe", "--target=abstraction", path).split()
    file_system = system.run(f"{tools}-probe", "--target=fs", path)
    if layers or file_system not in _WRITABLE_FILE_SYSTEMS:
        where = " and ".join(layers) or file_system
        raise refuse(f"it cannot write its environment, as {environment} is on {where}")
