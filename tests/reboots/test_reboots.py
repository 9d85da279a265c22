"""Real campaigns in a guest. Only the guest ever reboots."""

import base64
import json
import re

from tests.reboots.guest import AGENT, SERVER

STOCK_AND_OFF = """
[[boot]]
label = "stock"
[[boot]]
label = "off"
add = "mitigations=off"
"""
ENDED = r"The campaign has (\w+): (.*)\."
HOLD = "if grep -q 'round.: 2' /var/lib/spectax/campaign/state.json; then sleep 3600; fi; "


def plan(boots, *, rounds, calls=20_000, repeats=3, first=""):
    return f"""
warmups = 0
repeats = {repeats}
[command]
run = "{first}dd if=/dev/zero of=/dev/null bs=1 count={calls // 2}"
test = "{calls:,} one-byte reads and writes"
workload = "syscalls"
[campaign]
rounds = {rounds}
settle = 1
{boots}
"""


def put(guest, name, text):
    guest(f"echo {base64.b64encode(text.encode()).decode()} | base64 -d >{name}")


def fingerprint(guest):
    """The kernel's parameters, and every name, mode, link and content in /boot and /etc."""
    return guest(
        "cat /proc/cmdline /sys/devices/system/cpu/vulnerabilities/*; "
        "find /boot /etc -printf '%p %y %m %l\\n' | sort | cksum; "
        "find /boot /etc -type f | sort | xargs cksum | cksum"
    )


def start(guest, text, options):
    put(guest, "plan.toml", text)
    return guest(f"{AGENT} campaign start plan.toml --yes {options}")


def await_end(guest):
    """The outcome and its reason, once the guest takes commands again."""
    outcome, reason = guest.await_console(ENDED).groups()
    guest.await_shell()
    return outcome, reason


def saved_bundles(guest):
    lines = guest("for each in results/*.json; do cat $each; echo; done").splitlines()
    return [json.loads(line) for line in lines]


def spectre_v2_by_turn(bundles):
    return sorted(
        (
            bundle["campaign"]["round"],
            bundle["config"]["label"],
            re.split("[;,]", bundle["config"]["vulnerabilities"]["spectre_v2"])[0],
        )
        for bundle in bundles
    )


def test_grub_runs_three_rounds_and_finds_the_mitigations_slower(new_guest, dashboard, tmp_path):
    with new_guest(cpu="Broadwell", server=dashboard) as guest:
        guest.await_shell()
        before = fingerprint(guest)
        put(guest, "token", dashboard.token)
        options = f"--server {SERVER} --token-file token --output results"
        shown = start(guest, plan(STOCK_AND_OFF, rounds=3, calls=60_000), options)
        assert "will reboot 7 times, by GRUB" in shown
        assert re.search(r"May also leave open: .*Meltdown", shown)

        assert await_end(guest) == ("finished", "it ran 3 rounds")
        assert fingerprint(guest) == before
        assert guest(f"{AGENT} campaign status").startswith("finished: it ran 3 rounds")
        guest(f"grep -r {dashboard.token} /var/lib/spectax /etc", code=1)
        bundles = saved_bundles(guest)
    (tmp_path / "bundles.json").write_text(json.dumps(bundles))

    assert spectre_v2_by_turn(bundles) == [
        (number, label, text)
        for number in (1, 2, 3)
        for label, text in (("off", "Vulnerable"), ("stock", "Mitigation: Retpolines"))
    ]
    assert len({bundle["boot_id"] for bundle in bundles}) == 6
    with dashboard.client() as client:
        campaign = client.get(f"/api/v1/campaigns/{bundles[0]['campaign']['id']}").json()
    (tmp_path / "campaign.json").write_text(json.dumps(campaign))
    assert campaign["state"] == "finished"
    assert campaign["comparison"]["baseline"]["label"] == "off"
    [stock] = campaign["comparison"]["candidates"]
    [result] = [test for test in stock["tests"] if test["primary"]]
    assert (result["verdict"], result["basis"], result["paired_by"]) == (
        "slower",
        "boots",
        "rounds",
    )
    assert not result["provisional"]


def test_grub_outlasts_bad_entries_and_a_power_cut_and_stops_half_way(new_guest):
    boots = f"""{STOCK_AND_OFF}
[[boot]]
label = "panics"
add = "root=/dev/nvme0n1p1"
[[boot]]
label = "no kernel"
kernel = "0.0-broken"
"""
    with new_guest() as guest:
        guest.await_shell()
        guest("echo not a kernel >/boot/vmlinuz-0.0-broken")
        guest("printf '# The owner wrote this.' >/boot/grub/custom.cfg")
        before = fingerprint(guest)
        start(guest, plan(boots, rounds=5, calls=400_000, first=HOLD), "--output results")

        cut = guest.await_console(r"Measuring .(\w+)., round 1")[1]
        guest.cut_power()
        guest.power_on()
        guest.await_console(f"Trying .{cut}., round 1 of 5 once more: it was cut short")

        # The guest holds this boot's workload, so that the stop comes in the middle of it.
        guest.await_console(r"Measuring .(\w+)., round 2")
        guest.await_shell()
        assert "spectax.boot=" in guest("cat /proc/cmdline")
        guest(f"({AGENT} campaign stop >/dev/console 2>&1 &)")

        assert await_end(guest) == ("stopped", "`campaign stop` was given after 1 whole round")
        assert fingerprint(guest) == before
        status = guest(f"{AGENT} campaign status")
        bundles = saved_bundles(guest)
        assert guest("ls /var/tmp") == ""
    assert "Kernel panic" in guest.console
    for label in ("panics", "no kernel"):
        assert f"{label}: 0 boots measured\n    left out: it did not boot" in status
    assert spectre_v2_by_turn(bundles) == [
        (1, "off", "Vulnerable"),
        (1, "stock", "Mitigation: Retpolines"),
    ]


def test_a_killed_agent_does_not_leave_the_host_in_a_campaigns_boot(new_guest):
    with new_guest() as guest:
        guest.await_shell()
        before = fingerprint(guest)
        start(guest, plan(STOCK_AND_OFF, rounds=1, first="sleep 3600; "), "--output results")
        guest.await_console(r"Measuring .(\w+)., round 1")
        guest.await_shell()
        # With its state damaged, the campaign cannot go on in the next boot either.
        guest("echo damaged >/var/lib/spectax/campaign/state.json; sync")
        guest("(systemctl kill --signal=KILL spectax-campaign.service &)")

        guest.await_console("reboot: Restarting system")
        guest.await_console("state.json is damaged")
        guest.await_shell()
        assert "spectax.boot=" not in guest("cat /proc/cmdline")
        guest(f"{AGENT} campaign stop")
        assert fingerprint(guest) == before


def run_one_round(guest, options):
    guest.await_shell()
    before = fingerprint(guest)
    shown = start(guest, plan(STOCK_AND_OFF, rounds=1, repeats=1), f"--output results {options}")
    assert await_end(guest) == ("finished", "it ran 1 round")
    assert fingerprint(guest) == before
    assert spectre_v2_by_turn(saved_bundles(guest)) == [
        (1, "off", "Vulnerable"),
        (1, "stock", "Mitigation: Retpolines"),
    ]
    return shown


def test_systemd_boot_runs_a_round_under_uefi(new_guest):
    with new_guest(uefi=True) as guest:
        assert "by systemd-boot" in run_one_round(guest, "")


def test_kexec_runs_a_round(new_guest):
    with new_guest() as guest:
        assert "by kexec" in run_one_round(guest, "--kexec")
    # Of its three reboots, only the last goes through the firmware.
    assert guest.console.count("reboot: Restarting system") == 1
