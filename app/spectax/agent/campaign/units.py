"""The systemd units that take a campaign up after each boot, and that guard its boots."""

import resource
from collections.abc import Sequence
from pathlib import Path

from spectax.agent.campaign.cmdline import MARKER
from spectax.agent.campaign.plan import CampaignTable
from spectax.agent.campaign.rebooting import RETRY_SECONDS
from spectax.agent.campaign.state import FOLDER, STOP_FILE
from spectax.agent.campaign.system import FULL_REBOOTS, CampaignError, System

UNIT = "spectax-campaign.service"
RESCUE_UNIT = "spectax-campaign-rescue.service"

_UNITS = Path("/etc/systemd/system")
_LINK = _UNITS / "multi-user.target.wants" / UNIT
_RESCUE_LINK = _UNITS / "emergency.target.wants" / RESCUE_UNIT
ARMED_BOOTS = Path("/etc/spectax-campaign")
"""A file for each boot that may be rescued, named by its mark. Emergency mode may lack /var."""

_UPDATERS = (
    *("apt-daily", "apt-daily-upgrade", "unattended-upgrades"),
    *("dnf-automatic", "dnf-automatic-install", "dnf5-automatic", "yum-cron"),
    *("os-update", "transactional-update", "systemd-sysupdate"),
    *("rpm-ostreed-automatic", "bootc-fetch-apply-updates"),
)
"""The services that install updates unasked."""
_UNIT_FOLDERS = (_UNITS, Path("/usr/lib/systemd/system"), Path("/lib/systemd/system"))
_DROP_IN = "spectax-campaign.conf"

_HEADER = "# Written by `spectax campaign start`, and removed when the campaign ends or is stopped."
# However the agent ends, the rescue unit follows, unless the host is already shutting down.
_UNIT_TEXT = """\
{header}
[Unit]
Description=Spectax campaign
Wants=network-online.target
After=network-online.target remote-fs.target
RequiresMountsFor={folder} {python}
OnFailure={rescue}

[Service]
ExecStart={command}
ExecStopPost=-systemctl --no-block start {rescue}
RuntimeMaxSec={seconds}
KillMode=mixed
LimitNOFILE={files}
TasksMax=infinity
"""
# It uses up the boot's file, so it cannot loop even if the default entry has been given the mark.
# `campaign stop` gets a minute to reboot by itself. FailureAction= heeds no inhibitor.
_RESCUE_TEXT = """\
{header}
[Unit]
Description=Leave a boot of a Spectax campaign that has gone wrong
DefaultDependencies=no
Conflicts=shutdown.target
Before=shutdown.target
ConditionKernelCommandLine={marker}
FailureAction=reboot

[Service]
Type=oneshot
Environment={environment}
TimeoutStartSec={seconds}
ExecCondition=sh -c 'test -e {armed_boot} || {{ echo "<0>{alarm}"; exit 1; }}'
ExecStart=-sh -c 'rm {armed_boot}; test ! -e {stop_file} || sleep 60'
ExecStart=sh -c 'until systemctl --no-block reboot; do sleep {pause}; done'
"""
_ALARM = (
    "Spectax: CPU protections may be OFF: this boot has the parameters of a campaign, "
    "which did not ask for it. Put the usual ones back in the default boot entry, and reboot."
)
_UPDATER_TEXT = f"""\
{_HEADER}
[Unit]
ConditionKernelCommandLine=!{MARKER}
"""


def require_systemd(system: System) -> None:
    if not system.path("/run/systemd/system").is_dir():
        raise CampaignError("a campaign needs systemd, and this host was not started by it")


def install(system: System, agent: Sequence[str], settings: CampaignTable) -> None:
    """Install the units. `agent` is the command that runs Spectax."""
    text = _UNIT_TEXT.format(
        header=_HEADER,
        folder=FOLDER,
        python=_quoted(agent[0]),
        rescue=RESCUE_UNIT,
        command=" ".join(map(_quoted, [*agent, "campaign", "resume"])),
        seconds=round(settings.timeout_hours * 3600),
        files=":".join(map(str, resource.getrlimit(resource.RLIMIT_NOFILE))),
    )
    rescue_text = _RESCUE_TEXT.format(
        header=_HEADER,
        marker=MARKER,
        environment=" ".join(f"{name}={value}" for name, value in FULL_REBOOTS.items()),
        seconds=settings.reboot_wait,
        armed_boot=f'{ARMED_BOOTS}/$$(grep -o "{MARKER}=[^ ]*" /proc/cmdline)',
        alarm=_ALARM,
        stop_file=STOP_FILE,
        pause=RETRY_SECONDS,
    )
    system.write(_UNITS / RESCUE_UNIT, rescue_text)
    system.link(_RESCUE_LINK, f"../{RESCUE_UNIT}")
    for name in _UPDATERS:
        if any(system.path(folder / f"{name}.service").exists() for folder in _UNIT_FOLDERS):
            system.make_folder(_UNITS / f"{name}.service.d")
            system.write(_UNITS / f"{name}.service.d" / _DROP_IN, _UPDATER_TEXT)
    # The campaign's own unit comes last, so that a power cut cannot leave it without its guards.
    system.write(_UNITS / UNIT, text)
    system.link(_LINK, f"../{UNIT}")
    system.run("systemctl", "daemon-reload")


def allow_rescue(system: System, mark: str) -> None:
    """Let the rescue unit leave the boot with this mark, once."""
    system.make_folder(ARMED_BOOTS)
    system.write(ARMED_BOOTS / mark, "")


def uninstall(system: System) -> None:
    armed_boots = [system.name_of(path) for path in system.path(ARMED_BOOTS).glob("*")]
    drop_ins = [_UNITS / f"{name}.service.d" / _DROP_IN for name in _UPDATERS]
    drop_ins = [file for file in drop_ins if system.path(file.parent).is_dir()]
    system.remove(_RESCUE_LINK, _UNITS / RESCUE_UNIT, *armed_boots, *drop_ins)
    for folder in (_RESCUE_LINK.parent, ARMED_BOOTS, *(file.parent for file in drop_ins)):
        system.remove_if_empty(folder)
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
