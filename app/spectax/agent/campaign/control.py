"""Starting a campaign, taking it up after a boot, and stopping it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any

from rich.console import Console

from spectax.agent.campaign import installation, state, units, usual_entries
from spectax.agent.campaign.cmdline import in_campaign_boot
from spectax.agent.campaign.driver import Driver, clear_up, stop_reason
from spectax.agent.campaign.installation import Installation
from spectax.agent.campaign.loaders.choice import disarm_every_loader
from spectax.agent.campaign.measuring import Measurer
from spectax.agent.campaign.plan import DEFAULT_REBOOT_WAIT
from spectax.agent.campaign.preparing import require_no_campaign
from spectax.agent.campaign.rebooting import raise_alarm, reboot
from spectax.agent.campaign.reporting import Reporter
from spectax.agent.campaign.state import CampaignRecord, PrivateRecord
from spectax.agent.campaign.system import CampaignError, System
from spectax.agent.run.progress import Progress
from spectax.client.http import Client, ServerError

ATTEMPTS = 2
"""For a request to the server. What fails is sent at the next step."""
TOKEN_OPTION = "--token-file"
_OF_THE_SESSION = ("SPECTAX_", "SSH_", "SUDO_", "XDG_", "DBUS_", "PEX", "_PEX", "TERM", "DISPLAY")


class _Log(Progress):
    """Progress that also goes into the campaign's log, as the journal may not outlast a boot."""

    def __init__(self, system: System) -> None:
        super().__init__(Console(stderr=True, force_interactive=False))
        self._path = system.path(state.LOG_FILE)

    def tell(self, message: str) -> None:
        super().tell(message)
        # A full disk must not keep the campaign from returning to the usual boot.
        try:
            self._path.touch(mode=0o600)
            with self._path.open("a", encoding="utf-8", errors="replace") as file:
                file.write(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} {message}\n")
        except OSError as error:
            super().tell(f"The log cannot be written: {error}")


def private_record(run: Mapping[str, Any], token: str | None) -> PrivateRecord:
    environment = {k: v for k, v in os.environ.items() if not k.startswith(_OF_THE_SESSION)}
    return PrivateRecord(token=token, run=dict(run), folder=Path.cwd(), environment=environment)


def start(
    system: System, campaign: CampaignRecord, private: PrivateRecord, source: Installation
) -> None:
    """Hand the campaign to systemd, which reboots. Its unit runs a copy of `source`."""
    with state.locked(system):
        require_no_campaign(system)
        system.remove(state.STOP_FILE, state.LOG_FILE)
        with _parts(system, campaign, private) as (log, reporter):
            agent = installation.install(system, source)
            # The agent's copy must outlast a power cut.
            system.sync()
            _greet_server(campaign, reporter, log)
            state.save(system, campaign)
            try:
                system.write(state.PRIVATE_FILE, private.model_dump_json(), mode=0o600)
                usual_entries.protect(system)
                units.install(system, agent, campaign.settings)
                _try_loader(system, campaign)
                system.run("systemctl", "start", "--no-block", units.UNIT)
            except (Exception, KeyboardInterrupt) as error:
                # A unit left enabled would start the campaign at the next reboot, unasked.
                reason = str(error) if isinstance(error, OSError) else "its start was broken off"
                Driver(system, campaign, reporter=reporter, tell=log.tell).end("failed", reason)
                raise


def _greet_server(campaign: CampaignRecord, reporter: Reporter, log: Progress) -> None:
    """Send the first report. A token that the server refuses would be refused all along."""
    try:
        reporter.send_report(campaign)
    except ServerError as error:
        if error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise
        campaign.server_fault = str(error)
        log.tell(f"warning: {error}. The campaign goes on, and keeps its results for later.")


def _try_loader(system: System, campaign: CampaignRecord) -> None:
    """Arm a boot and take it back, so that a fault shows while the user is still there."""
    boot = campaign.boots[0]
    campaign.loader.arm(system, boot.kernel, campaign.words_of(boot))
    if not campaign.loader.is_armed(system):
        raise CampaignError(f"{campaign.loader.kind} did not take the one-time entry")
    campaign.loader.disarm(system)


def resume(system: System, measurer_type: type[Measurer]) -> None:
    """Go on with the campaign. Its unit does this in each boot."""
    require_campaign(system)
    with state.locked(system):
        campaign, private = require_campaign(system), state.load_private(system)
        with _parts(system, campaign, private) as (log, reporter):
            driver = Driver(system, campaign, reporter=reporter, tell=log.tell)
            if private:
                driver.resume(measurer_type(system, private, log))
            else:
                driver.end("failed", f"{state.PRIVATE_FILE} is missing")


def stop(system: System) -> CampaignRecord:
    """End the campaign, and reboot if the host is in one of its boots."""
    campaign = require_campaign(system)
    _require_root(system, "stopping")
    if campaign.phase == "ended" and not (units.is_installed(system) or in_campaign_boot(system)):
        clear_up(system)
        installation.remove(system)
        return campaign
    # If a reboot is already under way, the next boot finds this.
    system.write(state.STOP_FILE, "")
    system.run("systemctl", "stop", units.UNIT, check=False)
    with state.locked(system):
        campaign = require_campaign(system)
        with _parts(system, campaign, state.load_private(system)) as (log, reporter):
            driver = Driver(system, campaign, reporter=reporter, tell=log.tell)
            driver.end("stopped", stop_reason(campaign))
    return campaign


def stop_without_state(system: System) -> None:
    """Like `stop`, for a campaign whose state cannot be read. Its results stay where they are."""
    _require_root(system, "stopping")
    log = _Log(system)
    restore_entries = usual_entries.restorer(system, log.tell)
    system.write(state.STOP_FILE, "")
    system.run("systemctl", "stop", units.UNIT, check=False)
    with state.locked(system):
        disarm_every_loader(system)
        restore_entries()
        clear_up(system)
        installation.remove(system)
        system.path(state.STATE_FILE).replace(system.path(state.DAMAGED_FILE))
    try:
        if in_campaign_boot(system):
            reboot(
                system,
                "reboot",
                wait_seconds=DEFAULT_REBOOT_WAIT,
                before_each_try=restore_entries,
                tell=log.tell,
            )
        usual_entries.require_unmarked(system)
    except (OSError, KeyboardInterrupt) as error:
        raise_alarm(system, str(error) or "`campaign stop` was broken off before its reboot")
        raise


def upload(system: System, server: str, token: str | None) -> CampaignRecord:
    """Send the bundles and the last report of a campaign that ended without its server."""
    campaign = require_campaign(system)
    if campaign.phase != "ended":
        raise CampaignError("the campaign is under way; upload when it has ended")
    _require_root(system, "uploading")
    log = _Log(system)
    with state.locked(system), Client(server, token, token_option=TOKEN_OPTION) as client:
        reporter = Reporter(system, client, log.tell_once)
        reporter.respool(campaign)
        reporter.send(campaign)
        campaign.server = server
        state.save(system, campaign)
    return campaign


def require_campaign(system: System) -> CampaignRecord:
    campaign = state.load(system)
    if campaign is None:
        raise CampaignError("no campaign has been started on this host")
    return campaign


def _require_root(system: System, doing: str) -> None:
    if not system.is_root():
        raise CampaignError(f"{doing} a campaign needs root; use sudo")


@contextmanager
def _parts(
    system: System, campaign: CampaignRecord, private: PrivateRecord | None
) -> Iterator[tuple[Progress, Reporter]]:
    """The campaign's log and its way to the server, for one command."""
    log = _Log(system)
    with ExitStack() as stack:
        client = None
        if campaign.server and private:
            client = stack.enter_context(
                Client(campaign.server, private.token, attempts=ATTEMPTS, token_option=TOKEN_OPTION)
            )
        try:
            yield log, Reporter(system, client, log.tell_once)
        finally:
            # The agent's copy goes last, as this process may be running from it.
            if not units.is_installed(system):
                installation.remove(system)
