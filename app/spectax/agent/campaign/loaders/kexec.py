"""kexec: the running kernel starts the next, without the firmware or the boot loader."""

from collections.abc import Sequence
from typing import Literal, Self

from spectax.agent.campaign.cmdline import as_line
from spectax.agent.campaign.loaders.base import Loader, kernel_files
from spectax.agent.campaign.system import CampaignError, System

_LOADED = "/sys/kernel/kexec_loaded"


class Kexec(Loader):
    kind: Literal["kexec"] = "kexec"
    reboot_kind = "kexec"

    @classmethod
    def find(cls, system: System) -> Self:
        if not system.locate("kexec"):
            raise CampaignError("kexec is not installed; it is in the package kexec-tools")
        if not system.read(_LOADED):
            raise CampaignError("this kernel was built without kexec")
        if system.read("/proc/sys/kernel/kexec_load_disabled").strip() == "1":
            raise CampaignError("kexec is switched off here, by kernel.kexec_load_disabled")
        if cls().is_armed(system):
            raise CampaignError("a kernel is already loaded for kexec; `kexec -u` unloads it")
        return cls()

    def check(self, system: System, release: str, words: Sequence[str]) -> None:
        kernel_files(system, release)

    def arm(self, system: System, release: str, words: Sequence[str]) -> None:
        files = kernel_files(system, release)
        # kexec takes one initrd. The CPU keeps the microcode that it has.
        initrd = [f"--initrd={system.path(path)}" for path in files.initrds[-1:]]
        image = system.path(files.image)
        system.run("kexec", "-a", "-l", image, *initrd, f"--command-line={as_line(words)}")

    def is_armed(self, system: System) -> bool:
        return system.read(_LOADED).strip() == "1"

    def disarm(self, system: System) -> None:
        if self.is_armed(system):
            system.run("kexec", "-a", "-u")

    @classmethod
    def disarm_any(cls, system: System) -> None:
        cls().disarm(system)
