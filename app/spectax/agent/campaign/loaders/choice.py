"""Which way to boot once a host has."""

from typing import Annotated

from pydantic import Field

from spectax.agent.campaign.loaders.grub import Grub
from spectax.agent.campaign.loaders.kexec import Kexec
from spectax.agent.campaign.loaders.systemd_boot import SystemdBoot
from spectax.agent.campaign.system import CampaignError, System

AnyLoader = Annotated[Grub | SystemdBoot | Kexec, Field(discriminator="kind")]


def find_loader(system: System, *, kexec: bool) -> AnyLoader:
    if system.read("/proc/xen/capabilities").startswith("control_d"):
        raise CampaignError("this is Xen's dom0, whose kernel cannot be booted on its own")
    if kexec:
        return Kexec.find(system)
    # systemd-boot says that it started this kernel, while GRUB's files may be left over.
    found = SystemdBoot.find(system) or Grub.find(system)
    if found is None:
        raise CampaignError(
            "neither GRUB nor systemd-boot was found. With --kexec, a campaign does without "
            "the boot loader"
        )
    return found


def disarm_every_loader(system: System) -> None:
    for loader in (Grub, SystemdBoot, Kexec):
        loader.disarm_any(system)
