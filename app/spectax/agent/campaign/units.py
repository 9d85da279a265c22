"""The systemd units that take a campaign up again after each boot."""

import resource
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from spectax.agent.campaign.cmdline import MARKER
from spectax.agent.campaign.state import FOLDER
from spectax.agent.campaign.system import CampaignError, System

UNIT = "spectax-campaign.service"
RESCUE_UNIT = "spectax-campaign-rescue.service"

_UNITS = Path("/etc/systemd/system")
_LINK = _UNITS / "multi-user.target.wants" / UNIT
_RESCUE_LINK = _UNITS / "emergency.target.wants" / RESCUE_UNIT

_UNIT_TEXT = """\
# Written by `spectax campaign start`, and removed when the campaign ends or is stopped.
[Unit]
Description=Spectax campaign
Wants=network-online.target
After=network-online.target remote-fs.target
RequiresMountsFor={folder}
OnFailure={rescue}

[Service]
ExecStart={command}
RuntimeMaxSec={seconds}
KillMode=mixed
LimitNOFILE={files}
TasksMax=infinity
"""
# The condition keeps it from ever rebooting the usual system, so it cannot loop.
_RESCUE_TEXT = f"""\
# Written by `spectax campaign start`, and removed when the campaign ends or is stopped.
[Unit]
Description=Leave a boot of a Spectax campaign that has gone wrong
DefaultDependencies=no
ConditionKernelCommandLine={MARKER}

[Service]
Type=oneshot
ExecStart=systemctl --no-block reboot
"""


def require_systemd(system: System) -> None:
    if not system.path("/run/systemd/system").is_dir():
        raise CampaignError("a campaign needs systemd, and this host was not started by it")


def install(system: System, agent: Sequence[str], timeout_hours: float) -> None:
    """Install the units. `agent` is the command that runs Spectax."""
    text = _UNIT_TEXT.format(
        folder=FOLDER,
        rescue=RESCUE_UNIT,
        command=" ".join(map(_quoted, [*agent, "campaign", "resume"])),
        seconds=round(timeout_hours * 3600),
        files=":".join(map(str, resource.getrlimit(resource.RLIMIT_NOFILE))),
    )
    # The campaign's own unit is enabled first, as it is what removes the rest.
    system.write(_UNITS / UNIT, text)
    system.link(_LINK, f"../{UNIT}")
    system.write(_UNITS / RESCUE_UNIT, _RESCUE_TEXT)
    system.link(_RESCUE_LINK, f"../{RESCUE_UNIT}")
    system.run("systemctl", "daemon-reload")


def uninstall(system: System) -> None:
    system.remove(_RESCUE_LINK, _UNITS / RESCUE_UNIT)
    # Only an empty folder goes, which is one that `install` made.
    with suppress(OSError):
        system.path(_RESCUE_LINK.parent).rmdir()
    system.remove(_LINK, _UNITS / UNIT)
    system.run("systemctl", "daemon-reload", check=False)


def is_installed(system: System) -> bool:
    return system.path(_LINK).is_symlink()


def is_running(system: System) -> bool:
    """Whether the campaign's unit runs, or will do so as the host starts up or after a reboot."""
    if system.run("systemctl", "is-active", UNIT, check=False) in ("active", "activating"):
        return True
    in_transit = ("initializing", "starting", "stopping")
    if not is_installed(system):
        return False
    return system.run("systemctl", "is-system-running", check=False) in in_transit


def _quoted(word: str) -> str:
    """A word of a unit's command, in which systemd expands nothing."""
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"'
