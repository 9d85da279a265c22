import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectax.model.secrets import scrub_cmdline, scrub_text
from tests.support.shared import DATA, needs_data

CMDLINE = (
    "BOOT_IMAGE=/vmlinuz-6.1 root=UUID=0f3a ro nopti rd.iscsi.password=hunter2 "
    'ip=10.0.0.5::10.0.0.1:255.0.0.0:db1 site.key="a nosmt b" isolcpus=2-3 mitigations=auto,nosmt'
)
KEPT = "nopti isolcpus=2-3 mitigations=auto,nosmt"


@pytest.mark.parametrize(
    ("cmdline", "kept"),
    [
        (CMDLINE, KEPT),
        ("kvm-intel.vmentry_l1d_flush=never quiet", "kvm-intel.vmentry_l1d_flush=never"),
        ('mitigations="off" -- nosmt', "mitigations=off"),
        ("future_flaw=off future_flaw=hunter2 ip=off password=on", "future_flaw=off"),
        ('isolcpus="1 password=hunter2" kvm.token=hunter2', ""),
    ],
)
def test_only_known_words_are_kept(cmdline, kept):
    assert scrub_cmdline(cmdline) == scrub_cmdline(kept) == kept


@pytest.mark.parametrize(
    "frame",
    [
        "{}",
        "tps = 1.5\r\n{}\r\ntps = 2.5\r\n",
        "$ cat /proc/cmdline\n{}\n$ uname -r\n",
        "/proc/cmdline:{}\n",
        "[    0.000000] Command line: {}\n[    0.000000] BIOS-e820\n",
        "Jan  5 10:00:00 db1 kernel: Kernel command line: {}\n",
        "booted with: {}\n",
        "<Notes><kernel-parameters>{}</kernel-parameters></Notes>",
        "<Notes>{}</Notes>",
        "x" * 16_380 + "\n$ cat /proc/cmdline\n{}\n",
    ],
    ids=lambda frame: frame[-30:],
)
def test_a_command_line_is_found_and_the_rest_is_left(frame):
    assert scrub_text(frame.format(CMDLINE)) == frame.format(KEPT)
    assert scrub_text(frame.format(KEPT)) == frame.format(KEPT)


@pytest.mark.parametrize("name", ["cmdline", "kernel-parameters", "boot"])
@pytest.mark.parametrize(
    "encode",
    [
        json.dumps,
        lambda document: json.dumps(document).replace("/", "\\/"),
        lambda document: json.dumps({"raw": json.dumps(document)}),
        lambda document: "<JSON>" + json.dumps(document).replace('"', "&quot;") + "</JSON>",
    ],
)
def test_json_stays_json(name, encode):
    def document(cmdline):
        return encode({"a": "b", name: cmdline, "z": "x=1"})

    assert scrub_text(document(CMDLINE)) == document(KEPT)


def test_a_labelled_command_line_needs_no_boot_loaders_word():
    assert scrub_text("cat /proc/cmdline\nsite.key=hunter2 nopti\n") == "cat /proc/cmdline\nnopti\n"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a rd.iscsi.password=hunter2 b", "a  b"),
        ("a rd.iscsi.password=hun'ter\"2<\\x b", "a  b"),
        ("a ip=10.0.0.5::10.0.0.1\nb", "a \nb"),
        ('a netroot="iscsi:u:hunter 2@h" b', "a  b"),
        ("sysbench --pgsql-password=hunter2 run", "sysbench  run"),
        ("PGPASSWORD=hunter2 pgbench", " pgbench"),
        ('{"note": "ip=10.0.0.5", "n": 1}', '{"note": "", "n": 1}'),
    ],
)
def test_a_secret_goes_wherever_it_stands(text, left):
    assert scrub_text(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "tps = 1234.5 (without initial connection time)\r\n\x1b[0m",
        "Command line: pgbench -S -c 16\n# cmdline : /usr/bin/perf stat make\n",
        "Running 10s test @ http://127.0.0.1/?ip=1&root=/dev/x\nskip=3 gzip=on\n",
        "make --sysroot=/dev/shm root=build",
    ],
)
def test_other_text_is_untouched(text):
    assert scrub_text(text) == text


@needs_data
def test_real_output_changes_only_where_it_holds_a_command_line():
    files = [path for path in DATA.rglob("*") if path.is_file()]
    texts = {path.name: path.read_text(errors="replace") for path in files}
    changed = {name for name, text in texts.items() if scrub_text(text) != text}
    assert changed == {"v5.2.1-build-linux-kernel.xml"}


PIECES = ['"cmdline": "', "Kernel command line: ", "root=/dev/sda", "nopti", "ro", "a=b"]
PIECES += ['"', "\n", ">", "</", ": ", "--", "ip=hunter2", "rd.iscsi.password=hunter2"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join))
def test_no_mix_of_pieces_keeps_a_secret_or_changes_twice(text):
    once = scrub_text(text)
    assert "hunter2" not in once
    assert scrub_text(once) == once


@pytest.mark.parametrize(
    "command",
    [
        "sysbench --pgsql-password hunter2 run",
        "redis-benchmark -h db -a hunter2 -q",
        "memtier_benchmark --authenticate=hunter2 -t 4",
        '{"authenticate": "hunter2", "threads": 4}',
        "pgbench postgres://me:hunter2@db/x",
        "mysql -u me -phunter2 db",
        "ab -n 9 -A hunter2 http://web/",
        "wrk -H 'Authorization: Bearer hunter2' http://web/",
        "Running 10s test @ http://web/a?api_key=hunter2&page=2",
    ],
)
def test_a_credential_in_a_command_is_masked(command):
    masked = command.replace("hunter2", "***")
    assert scrub_text(command) == scrub_text(masked) == masked


@pytest.mark.parametrize(
    "text", ["uname -a | tee log", "http://web:8080/a@b", "mysql -p db", "sort --bypass=3"]
)
def test_what_only_looks_like_a_credential_stays(text):
    assert scrub_text(text) == text
