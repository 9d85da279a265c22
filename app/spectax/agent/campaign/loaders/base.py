"""What every way to boot once does, and the kernels that are installed in /boot."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from pydantic import BaseModel

from spectax.agent.campaign.rebooting import RebootKind
from spectax.agent.campaign.system import CampaignError, System
from spectax.model.phrases import listed

ENTRY = "spectax-campaign"
"""The id of the campaign's entry in a boot loader."""

BOOT = Path("/boot")
_IMAGES = ("vmlinuz-", "vmlinux-")
_INITRDS = ("initrd.img-{}", "initramfs-{}.img", "initrd-{}")
_MICROCODE = (
    *("intel-uc.img", "intel-ucode.img", "amd-uc.img", "amd-ucode.img"),
    *("early_ucode.cpio", "microcode.cpio"),
)


class Loader(BaseModel, ABC):
    """A way to boot once. Its fields are kept in the campaign's state."""

    reboot_kind: ClassVar[RebootKind] = "reboot"
    """What leads into the armed boot."""

    @abstractmethod
    def check(self, system: System, release: str, words: Sequence[str]) -> None:
        """Refuse a boot that it cannot make, such as that of a kernel that is not installed."""

    @abstractmethod
    def arm(self, system: System, release: str, words: Sequence[str]) -> None:
        """Have the next boot, and no later one, be this kernel with these parameters."""

    @abstractmethod
    def is_armed(self, system: System) -> bool:
        """Whether the next boot would still be the campaign's."""

    @abstractmethod
    def disarm(self, system: System) -> None:
        """Undo `arm`, or as much of it as was done."""

    @classmethod
    @abstractmethod
    def disarm_any(cls, system: System) -> None:
        """Like `disarm`, for a campaign whose record is lost. The host may not have this loader."""


class KernelFiles(NamedTuple):
    image: Path
    initrds: list[Path]
    """In the order of loading: any microcode first."""


def kernel_files(system: System, release: str) -> KernelFiles:
    def present(names: Sequence[str]) -> list[Path]:
        return [BOOT / name for name in names if system.path(BOOT / name).is_file()]

    images = present([prefix + release for prefix in _IMAGES])
    if not images:
        names = sorted(path.name for path in system.path(BOOT).glob("vmlinu[xz]-*"))
        raise not_installed(release, [name.partition("-")[2] for name in names])
    initrds = present([pattern.format(release) for pattern in _INITRDS])
    return KernelFiles(image=images[0], initrds=present(_MICROCODE) + initrds[:1])


def not_installed(release: str, installed: Sequence[str]) -> CampaignError:
    others = f"these are: {listed(installed, most=10)}" if installed else "none was found"
    return CampaignError(f"the kernel {release} is not installed; {others}")
