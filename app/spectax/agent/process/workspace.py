"""Where a workload runs: a temporary folder, and processes that never outlive the agent."""

import json
import mmap
import os
import pwd
import signal
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from spectax.agent.errors import WorkloadError
from spectax.agent.process import arguments, watchdog
from spectax.agent.process.launch import Launch, Process, require_success, tool_environment
from spectax.agent.process.pinning import Pinning
from spectax.agent.process.speculation import die_with_parent
from spectax.agent.process.usage import Usage
from spectax.agent.process.watchdog import ProcessGroup, Undo
from spectax.agent.run.variants import Variant
from spectax.model.errors import InputError

TICK_SECONDS = 1.0
STARTUP_SECONDS = 120
SERVER_USER = "nobody"
# /tmp is often held in memory, where no database can exceed memory.
DEFAULT_PARENT = Path("/var/tmp")


class _Deadline(NamedTuple):
    moment: float
    complaint: str


class Workspace:
    """A workload's temporary folder, and the processes that it has started there.

    The agent has one thread, which sleeps in a wait while a program is measured.
    """

    def __init__(self, folder: Path, orders: IO[bytes], tick: Callable[[], None]) -> None:
        self.folder = folder
        self.variant = Variant()
        self.state: Mapping[str, str] = {}
        """The `config.process` that the variant's processes must show."""
        self.pinning = Pinning()
        self.watched: tuple[int, ...] = ()
        """The topmost processes of a running server, which are counted but never touched."""
        self.watched_state: Mapping[str, str] = {}
        """The `config.process` that those must show."""
        self.running: dict[int, Process] = {}
        self._orders, self._tick = orders, tick
        self._deadline: _Deadline | None = None
        self._safety_check: Callable[[], None] = lambda: None

    def servers(self) -> list[int]:
        """The processes that, with their descendants, serve the next sample."""
        lingering = [each.group for each in self.running.values() if each.group.lingers]
        return [*self.running, *watchdog.members(lingering), *self.watched]

    def private_file(self, name: str, text: str) -> Path:
        """Write a file that only the agent's user can read."""
        path = self.folder / name
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(text, encoding="utf-8")
        return path

    def server_folder(self, name: str) -> Path:
        """A new folder that only unprivileged programs, and the agent, can enter."""
        folder = self.folder / name
        folder.mkdir(mode=0o700)
        if account := _server_account():
            os.chown(folder, account["user"], account["group"])
        return folder

    def start(self, launch: Launch, *, piped: bool = False, lingers: bool = False) -> Process:
        """Start a program as the current variant, in a session of its own."""
        self._safety_check()
        clock = mmap.mmap(-1, 8)
        mark = watchdog.new_mark() if launch.may_stray else None
        cpus = self.pinning.server if launch.is_server else self.pinning.client

        def before_exec() -> None:
            # This covers the moment before the watchdog hears of it, and the watchdog's own death.
            die_with_parent(launch.abort)
            if mark:
                watchdog.set_mark(mark)
            if cpus:
                os.sched_setaffinity(0, cpus)
            for switch in self.variant.switches:
                switch.apply()
            if launch.hidden:
                arguments.stop_at_start()
            clock.write(struct.pack("d", time.monotonic()))

        log = tempfile.TemporaryFile(dir=self.folder)  # noqa: SIM115 - `Process` owns it
        try:
            with (launch.stdin or Path(os.devnull)).open("rb") as script:
                popen = subprocess.Popen(
                    launch.words,
                    cwd=launch.cwd or self.folder,
                    env={**self._environment(launch), **arguments.carriers(launch.hidden)},
                    stdin=subprocess.PIPE if piped else script,
                    stdout=subprocess.PIPE if piped else log,
                    stderr=log,
                    bufsize=0,
                    start_new_session=True,
                    preexec_fn=before_exec,
                    **(_server_account() if launch.unprivileged else {}),
                )
        except (OSError, subprocess.SubprocessError) as error:
            log.close()
            if launch.hidden and isinstance(error, subprocess.SubprocessError):
                raise _cannot_hide(launch, "this host forbids ptrace") from None
            raise WorkloadError(f"cannot start {launch.name}: {error}") from None
        group = ProcessGroup(leader=popen.pid, abort=launch.abort, mark=mark, lingers=lingers)
        self._order(popen.pid, group)
        [started] = struct.unpack_from("d", clock)
        process = Process(launch=launch, popen=popen, log=log, started=started, group=group)
        self.running[popen.pid] = process
        if launch.hidden:
            try:
                arguments.hand_over(popen.pid, len(launch.argv), launch.hidden)
            except OSError as error:
                self.reap(process)
                process.close()
                raise _cannot_hide(launch, str(error)) from None
        return process

    def wait(self, process: Process) -> float:
        """Sleep until it ends, and give the seconds for which it ran."""
        with self.ticking():
            os.waitid(os.P_PID, process.popen.pid, os.WEXITED | os.WNOWAIT)
            seconds = time.monotonic() - process.started
        self._safety_check()
        return seconds

    def reap(self, process: Process) -> Usage:
        """Collect an ended process, and end whatever it left in the background."""
        pid = process.popen.pid
        watchdog.kill(process.group)
        self._order(pid, None)
        del self.running[pid]
        _, status, used = os.wait4(pid, 0)
        process.popen.returncode = os.waitstatus_to_exitcode(status)
        return Usage(used.ru_utime, used.ru_stime, used.ru_nvcsw + used.ru_nivcsw)

    def stop(self, process: Process, number: signal.Signals) -> None:
        """Ask a server to end in good order, and wait for that."""
        os.kill(process.popen.pid, number)
        self.wait(process)
        self.reap(process)
        process.close()

    def abort(self, *, keep_lingering: bool = False) -> None:
        """End all that still runs, clients before their servers."""
        for process in reversed(list(self.running.values())):
            if process.group.lingers and keep_lingering:
                continue
            if process.group.mark:
                watchdog.end([process.group])
            else:
                watchdog.send(process.group, process.launch.abort)
                deadline = time.monotonic() + watchdog.GRACE_SECONDS
                while not process.ended() and time.monotonic() < deadline:
                    time.sleep(0.02)
            self.reap(process)
            process.close()

    def run(self, launch: Launch, *, check: bool = True) -> str:
        """Run a program that is not measured, and give its output."""
        process = self.start(launch)
        with process.log:
            self.wait(process)
            self.reap(process)
            if check:
                require_success(process)
            return process.output()

    def run_lingering(self, launch: Launch) -> None:
        """Run a program that is not measured, and let what it starts live on until `abort`."""
        process = self.start(launch, lingers=True)
        self.wait(process)
        # Until it is reaped, no other process can take the id of its session.
        ending = os.waitid(os.P_PID, process.popen.pid, os.WEXITED | os.WNOWAIT)
        if (ending and ending.si_status) or not watchdog.members([process.group]):
            with process.log:
                self.reap(process)
                require_success(process)

    @contextmanager
    def undoing(self, launch: Launch, purpose: str, seconds: float | None = None) -> Iterator[None]:
        """Run `launch` after the block, however it ends. If the agent dies, the watchdog does.

        `purpose` completes the message "could not …".
        """
        undo = Undo(
            purpose=purpose,
            argv=launch.words,
            cwd=str(launch.cwd or self.folder),
            environment=self._environment(launch),
            stdin=str(launch.stdin or os.devnull),
        )

        def run_undo(_kind: object, failure: BaseException | None, _trace: object) -> None:
            self.abort(keep_lingering=True)
            try:
                with self.limit(seconds or watchdog.UNDO_SECONDS, "it"):
                    output = self.run(launch)
                if launch.cause and (found := launch.cause.search(output)):
                    raise WorkloadError(found[1])
            except WorkloadError as error:
                self._order(purpose, None)
                message = f"could not {purpose}: {error}"
                if failure is None:
                    raise WorkloadError(message) from None
                failure.add_note(message)
            else:
                self._order(purpose, None)

        self._order(purpose, undo)
        with ExitStack() as stack:
            stack.push(run_undo)
            yield

    @contextmanager
    def guarded_by(self, check: Callable[[], None]) -> Iterator[None]:
        """Call `check` before and after each program of the block, and each second in between."""
        outer, self._safety_check = self._safety_check, check
        try:
            yield
        finally:
            self._safety_check = outer

    @contextmanager
    def limit(self, seconds: float | None, what: str) -> Iterator[None]:
        """Fail any wait within the block once `seconds` have passed."""
        outer = self._deadline
        if seconds:
            complaint = f"{what} took longer than the timeout of {seconds:g} s"
            self._deadline = _Deadline(time.monotonic() + seconds, complaint)
        try:
            yield
        finally:
            self._deadline = outer

    def await_ready(self, process: Process, ready: Callable[[Process], bool]) -> None:
        while not ready(process):
            if process.ended():
                raise process.failure("ended as it started")
            if time.monotonic() - process.started > STARTUP_SECONDS:
                raise process.failure(f"was not ready after {STARTUP_SECONDS} s")
            time.sleep(0.02)

    @contextmanager
    def ticking(self) -> Iterator[None]:
        """Keep the progress bars moving during a call that blocks, and end it at the deadline."""

        is_waiting = True

        def tick(*signalled: object) -> None:
            # A last signal may be handled after the wait, and must not set the timer again.
            if not is_waiting:
                return
            if signalled:
                self._safety_check()
            left = TICK_SECONDS
            if self._deadline:
                left = self._deadline.moment - time.monotonic()
                if left <= 0:
                    raise WorkloadError(self._deadline.complaint)
            self._tick()
            signal.setitimer(signal.ITIMER_REAL, max(0.001, min(left, TICK_SECONDS)))

        previous = signal.signal(signal.SIGALRM, tick)
        try:
            tick()
            yield
        finally:
            is_waiting = False
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)

    def _environment(self, launch: Launch) -> dict[str, str]:
        return {**(launch.environment or tool_environment()), **self.variant.environment}

    def _order(self, key: int | str, order: ProcessGroup | Undo | None) -> None:
        line = json.dumps([key, order._asdict() if order else None])
        self._orders.write(f"{line}\n".encode())
        self._orders.flush()


@contextmanager
def open_workspace(parent: Path, tick: Callable[[], None] = lambda: None) -> Iterator[Workspace]:
    """A workspace whose processes and folder are gone afterwards, even if the agent is killed."""
    folder = Path(tempfile.mkdtemp(prefix="spectax-", dir=parent))
    if _server_account():
        folder.chmod(0o711)
    command = [sys.executable, "-I", "-S", watchdog.__file__, str(folder)]
    guard = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    assert guard.stdin
    workspace = Workspace(folder, guard.stdin, tick)
    try:
        yield workspace
    finally:
        try:
            workspace.abort()
        finally:
            guard.stdin.close()
            guard.wait()


def _cannot_hide(launch: Launch, cause: str) -> WorkloadError:
    return WorkloadError(
        f"{launch.name} cannot be given the password without showing it to other users: {cause}"
    )


def work_parent(chosen: Path | None) -> Path:
    """The folder in which workspaces are made."""
    if chosen:
        if not _usable(chosen):
            user = f", and one that the user {SERVER_USER} can enter" if _server_account() else ""
            raise InputError("--work-dir", f"{chosen} should be a writable folder{user}")
        return chosen.absolute()
    for folder in (os.environ.get("TMPDIR"), DEFAULT_PARENT, "/tmp"):
        if folder and _usable(Path(folder)):
            return Path(folder).absolute()
    raise InputError("--work-dir", "no temporary folder can be written to, so name one")


def _usable(folder: Path) -> bool:
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        return False
    enter: list[str | Path] = ["/bin/sh", "-c", 'test -x "$0"', folder.absolute()]
    return subprocess.run(enter, **_server_account()).returncode == 0


def _server_account() -> dict[str, Any]:
    """`Popen`'s arguments that give up root; none for another user."""
    if os.geteuid():
        return {}
    account = pwd.getpwnam(SERVER_USER)
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
