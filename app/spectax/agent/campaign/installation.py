"""The copy of the agent that a campaign's unit runs.

The agent's file unpacks itself in a home folder. There SELinux keeps systemd from starting it, and
it may be emptied, unmounted or changed by its user before the campaign is over.
"""

import shutil
import sys
from pathlib import Path
from typing import NamedTuple, Self

from spectax.agent.campaign.system import CampaignError, System

COPY = Path("/usr/local/lib/spectax-campaign")
_TRIAL_UNIT = "spectax-campaign-trial.service"


class Installation(NamedTuple):
    python: Path
    virtual_environment: Path | None

    @classmethod
    def running(cls) -> Self:
        is_virtual = sys.prefix != sys.base_prefix
        return cls(Path(sys.executable), Path(sys.prefix).resolve() if is_virtual else None)


def install(system: System, source: Installation) -> list[str]:
    """Copy the agent, prove that systemd can start it, and give the command that does."""
    remove(system)
    python = source.python
    if source.virtual_environment:
        system.make_folder(COPY.parent)
        # The copy gets root as its owner, and its new folder's SELinux label. Python's compiled
        # files are valid only with their sources' times.
        system.run(
            "cp", "-RP", "--preserve=timestamps", source.virtual_environment, system.path(COPY)
        )
        python = COPY / "bin" / python.name
    agent = [str(python), "-P", "-m", "spectax"]
    options = ("--quiet", "--collect", "--service-type=oneshot", f"--unit={_TRIAL_UNIT}")
    try:
        system.run("systemd-run", *options, *agent, "campaign", "--help")
    except CampaignError as error:
        raise CampaignError(
            f"systemd cannot start the agent as {python}, so nothing has changed. "
            f"`journalctl -u {_TRIAL_UNIT}` says why ({error})"
        ) from None
    return agent


def remove(system: System) -> None:
    shutil.rmtree(system.path(COPY), ignore_errors=True)
