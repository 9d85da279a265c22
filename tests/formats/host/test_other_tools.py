"""Tools that reword the kernel's files, lscpu's translations, and text that nothing reads."""

import pytest

from spectax.formats.host.description import is_host_text, read_host
from tests.formats.host.test_other_sources import run_on, saved
from tests.support.hosts import state

UNAME = "Linux db-01 {} #1 SMP x86_64 GNU/Linux\n"
REPORTS = {
    "inxi": (
        "6.12.48-1-amd64",
        {
            "gather_data_sampling": "Mitigation: Microcode",
            "itlb_multihit": "KVM: Mitigation: VMX disabled",
            "mds": "Mitigation: Clear CPU buffers; SMT vulnerable",
            "meltdown": "Mitigation: PTI",
            "retbleed": "Vulnerable",
            "spectre_v2": "Mitigation: Retpolines; IBPB: conditional; IBRS_FW; STIBP: conditional; "
            "RSB filling; PBRSB-eIBRS: Not affected; BHI: Not affected",
            "srbds": "Not affected",
        },
    ),
    "checker": (
        "6.8.0-45-generic",
        {
            "spectre_v2": "Mitigation: IBRS; IBPB: conditional; STIBP: conditional; RSB filling",
            "meltdown": "Vulnerable",
        },
    ),
    "node-exporter": ("6.1.0-25-amd64", {"meltdown": "Mitigation: PTI", "retbleed": "Vulnerable"}),
}
THREADS_PER_CORE = (
    "Vláken na jádro|Tråde per kerne|Thread(s) pro Kern|Hilo(s) de procesamiento por núcleo"
    "|Core bakoitzeko hari kopurua|Thread(s) par cœur\xa0|Dretva po jezgri|Thread(s) setiap inti"
    "|コアあたりのスレッド数|Draden per kern|Wątków na rdzeń|Tópicos por núcleo|Tråd(ar) per kärna"
    "|Çekirdek başına iş parçacığı|Потоків на ядро|Số tuyến mỗi lõi|每个核的线程数|每核心執行緒數"
)


def codes(text):
    return [warning.code for warning in read_host(text).warnings]


@pytest.mark.parametrize("name", REPORTS)
@pytest.mark.parametrize("with_uname", [False, True])
def test_the_kernel_and_the_flaws_are_read(name, with_uname):
    kernel, texts = REPORTS[name]
    text = saved(name) + UNAME.format(kernel) * with_uname
    config = read_host(text).config
    assert (config["kernel"], config["vulnerabilities"], codes(text)) == (kernel, texts, [])
    assert is_host_text(text)
    assert run_on(text, cpu_model="any").config.vulnerabilities == texts


def test_inxi_tells_the_processor_and_the_command_line():
    host = read_host(saved("inxi"))
    assert host.machine["cpu_model"] == "Intel Core i7-8650U"
    facts = [host.config.get(name) for name in ("smt", "microcode", "cmdline", "pcid")]
    assert facts == [True, "0xf6", "retbleed=off", None]


def test_a_dutch_lscpu_gives_two_configurations():
    on, off = (read_host(saved(f"lscpu-dutch-smt-{smt}")) for smt in ("on", "off"))
    assert (on.config["smt"], off.config["smt"]) == (True, False)
    assert state(**on.config).key != state(**off.config).key
    assert off.machine["cpu_model"] == "AMD EPYC 7313 16-Core Processor"
    assert (off.machine["hardware"]["cores"], off.warnings) == (8, [])


def test_every_translation_tells_smt():
    for label in THREADS_PER_CORE.split("|"):
        text = saved("lscpu-dutch-smt-off").replace("Draden per kern", label)
        assert read_host(text).config["smt"] is False, label


def test_an_unknown_language_leaves_smt_unknown_and_says_so():
    text = saved("lscpu-dutch-smt-off").replace("Draden per kern", "Fadenoj po kerno")
    assert (state(**read_host(text).config).smt, codes(text)) == (None, ["host-not-understood"])


@pytest.mark.parametrize(
    "stray",
    [
        "Hyper-Threading: Disabled",
        "all mitigations were off",
        "\nSerial Number: 12\nSKU: 5",
        "CVE-2023-20593 aka 'Zenbleed'\n> STATUS:  VULNERABLE",
        'node_cpu_vulnerabilities_info{codename="mds",state="mitigation"} 1',
    ],
)
def test_what_is_not_understood_is_named(stray):
    text = f"{UNAME.format('6.1.0')}meltdown: Not affected\n{stray}\n"
    [warning] = run_on(text, cpu_model="any").warnings[-1:]
    assert warning.code == "host-not-understood"
    assert stray.strip()[:12] in warning.message


def test_a_line_that_is_named_keeps_no_password():
    [warning] = read_host("meltdown: Vulnerable\n\npostgresql://app:hunter2@db/shop\n").warnings
    assert "db/shop" in warning.message
    assert "hunter2" not in warning.message
