"""A Debian guest under QEMU's software emulation, driven through its serial ports."""

import re
import shlex
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from tests.support.shared import ROOT

AGENT = "python3 /root/spectax-agent.pyz"
SERVER = "http://10.0.2.100"
"""The one address that the guest can reach. It leads to the test's own server."""
PATIENCE_SECONDS = 3600
"""It only ends a test that would hang."""
OVMF = Path("/usr/share/OVMF")


def build_home(guest_folder):
    """A disk for the guest's /root, with the agent on it, unpacked and compiled at native speed."""
    agent, disk = ROOT / "dist/spectax-agent.pyz", guest_folder / "home.img"
    if disk.exists() and disk.stat().st_mtime > agent.stat().st_mtime:
        return disk
    tree = guest_folder / "root"
    home = tree / "root"
    shutil.rmtree(home)
    home.mkdir()
    shutil.copy(agent, home)
    script = f"{AGENT} campaign --help && python3 -m compileall -q /root/.cache/pex/venvs/*/*/*/lib"
    subprocess.run(
        [shutil.which("chroot"), tree, "sh", "-c", script],
        env={"HOME": "/root", "PATH": "/usr/bin"},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    disk.unlink(missing_ok=True)
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", home, disk, "400M"], check=True)
    return disk


class Guest:
    def __init__(self, folder, *, system_disk, home_disk, server_port, cpu, uefi):
        self.folder, self._server_port, self._cpu, self._uefi = folder, server_port, cpu, uefi
        for source, name in ((system_disk, "system.img"), (home_disk, "home.img")):
            subprocess.run(["cp", "--sparse=always", source, folder / name], check=True)
        if uefi:
            shutil.copy(OVMF / "OVMF_VARS_4M.fd", folder / "variables.fd")
        self._process = self._port = None
        self._seen = 0
        self._typed = ""

    def __enter__(self):
        self.power_on()
        return self

    def __exit__(self, *_):
        self.cut_power()
        for disk in self.folder.glob("*.img"):
            disk.unlink()

    def power_on(self):
        network = "user,id=net,restrict=on,ipv6=off"
        if self._server_port:
            network += f",guestfwd=tcp:10.0.2.100:80-cmd:nc -N 127.0.0.1 {self._server_port}"
        options = f"""
            -accel tcg -cpu {self._cpu} -m 768 -display none -nodefaults
            -drive file=system.img,format=raw,if=none,id=system
            -device nvme,drive=system,serial=system,bootindex=1
            -drive file=home.img,format=raw,if=virtio
            -netdev '{network}'
            -device virtio-net-pci,netdev=net,romfile= -device virtio-rng-pci
            -chardev file,id=console,path=console.log,append=on -serial chardev:console
            -chardev socket,id=control,path=control,server=on,wait=on,logfile=control.log
            -serial chardev:control
        """
        if self._uefi:
            options += f"""
                -machine q35 -drive if=pflash,format=raw,readonly=on,file={OVMF}/OVMF_CODE_4M.fd
                -drive if=pflash,format=raw,file=variables.fd
            """
        control = self.folder / "control"
        control.unlink(missing_ok=True)
        with (self.folder / "qemu.log").open("w") as log:
            self._process = subprocess.Popen(
                ["qemu-system-x86_64", *shlex.split(options)], cwd=self.folder, stderr=log
            )
        self._port = socket.socket(socket.AF_UNIX)
        self._wait(lambda: self._port.connect_ex(str(control)) == 0)
        self._port.setblocking(False)

    def cut_power(self):
        self._process.kill()
        self._process.wait()
        self._port.close()

    @property
    def console(self):
        return (self.folder / "console.log").read_text(errors="replace")

    def await_console(self, pattern):
        """Wait for the console to show this, later than what was last waited for."""
        found = self._wait(lambda: re.compile(pattern).search(self.console, self._seen))
        self._seen = found.end()
        return found

    def await_shell(self):
        """Wait until the boot that the console last showed, or a later one, takes commands."""
        word = f"@awake {time.monotonic()}"
        asked_after = -1

        def answers():
            nonlocal asked_after
            # What is typed before a boot's shell is ready gets lost.
            shells = self._receive().count("@ready")
            if shells > asked_after:
                asked_after = shells
                self._port.sendall(f"echo {word}.{shells}\n".encode())
            return f"{word}.{shells}\n@exit 0\n" in self._typed

        self._wait(answers)

    def __call__(self, command, code=0):
        """Run a command in the guest as root, and give its output."""
        self._receive()
        self._typed = ""
        self._port.sendall(f"{command}\n".encode())
        found = self._wait(lambda: re.search(r"(.*)@exit (\d+)\n", self._receive(), re.DOTALL))
        assert int(found[2]) == code, found[1]
        return found[1]

    def _receive(self):
        with suppress(BlockingIOError):
            self._typed += self._port.recv(1 << 20).decode(errors="replace")
        return self._typed

    def _wait(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := condition()):
            assert self._process.poll() is None, (self.folder / "qemu.log").read_text()
            assert time.monotonic() < deadline, self.console[-3000:]
            time.sleep(0.2)
        return value
