"""Asking systemd for a reboot, which it may refuse, and raising the alarm if none comes."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from spectax.agent.campaign.cmdline import in_campaign_boot
from spectax.agent.campaign.system import CampaignError, System

RebootKind = Literal["reboot", "kexec"]
"""The name of both the `systemctl` command and its target."""

RETRY_SECONDS = 5
LOGIN_MESSAGE = Path("/run/motd.d/spectax-campaign")
_LOGIND = ("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")
_KEXEC_SETTINGS = Path("/etc/default/kexec")


def reboot(
    system: System,
    kind: RebootKind,
    *,
    wait_seconds: int,
    before_each_try: Callable[[], None],
    tell: Callable[[str], None],
) -> None:
    """Reboot as soon as no program, such as APT, holds an inhibitor lock.

    After `wait_seconds`, a campaign's boot is left regardless. The usual boot is safe to stay in,
    so there the refusal is raised.
    """
    for waited in range(0, wait_seconds, RETRY_SECONDS):
        before_each_try()
        try:
            _require_no_inhibitor(system)
            system.run("systemctl", kind)
            return
        except CampaignError as error:
            refusal = error
        if not waited:
            tell(f"The reboot has to wait, for up to {wait_seconds} s: {refusal}")
        system.sleep(RETRY_SECONDS)
    if not in_campaign_boot(system):
        raise CampaignError(f"the host refused to reboot for {wait_seconds} s: {refusal}")
    tell("Overriding the refusal, as protections may be off in this boot.")
    before_each_try()
    # This goes past logind. `--check-inhibitors=no` would need polkit's consent, even for root.
    system.run(
        "systemctl", "start", "--no-block", "--job-mode=replace-irreversibly", f"{kind}.target"
    )


def _require_no_inhibitor(system: System) -> None:
    """Before version 257, systemd itself lets root reboot in the middle of an update."""
    if "shutdown" in system.run("busctl", "get-property", *_LOGIND, "BlockInhibited", check=False):
        raise CampaignError("a program holds an inhibitor lock; `systemd-inhibit --list` names it")


def require_full_reboots(system: System) -> None:
    """Refuse Debian's kexec-tools before 2.0.27, if set to turn each reboot into a kexec."""
    if not system.path("/etc/init.d/kexec-load").exists():
        return
    more = sorted(system.path(f"{_KEXEC_SETTINGS}.d").glob("*"))
    files = [_KEXEC_SETTINGS, *(system.name_of(path) for path in more if path.is_file())]
    settings = [
        (file, value)
        for file in files
        for value in re.findall(r"""(?m)^[^#\n]*\bLOAD_KEXEC=["']?(\w*)""", system.read(file))
    ]
    if settings and settings[-1][1] == "true":
        raise CampaignError(
            f"LOAD_KEXEC=true in {settings[-1][0]} turns a reboot into a kexec with the same "
            "parameters, so the host could not return to its usual boot; set it to false"
        )


def raise_alarm(system: System, fault: str) -> None:
    """Say that the host may be unprotected: in the journal, on every terminal and at each login."""
    message = f"Spectax: this host's CPU protections may be OFF: {fault}."
    with suppress(OSError):
        system.run("systemd-cat", "--identifier=spectax", "--priority=emerg", "echo", message)
    with suppress(OSError):
        system.make_folder(LOGIN_MESSAGE.parent)
        system.write(LOGIN_MESSAGE, f"{message}\n")
