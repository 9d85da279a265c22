import json
import sys

import pytest

from spectax.cli.main import main
from spectax.examples.simulated.nightly import nightly_study


@pytest.fixture
def gate(monkeypatch, capsys, tmp_path):
    """Judges the example's nights, in which OLTP falls from 96% to 82% at a kernel update."""
    monkeypatch.delenv("SPECTAX_URL", raising=False)

    def run(*arguments, one_kernel=False):
        for number, document in enumerate(nightly_study()):
            if one_kernel:
                document["config"]["kernel"] = "5.18.10"
                document["config"]["vulnerabilities"].pop("retbleed", None)
            (tmp_path / f"{number}.json").write_text(json.dumps(document))
        command = ["spectax", "compare", str(tmp_path), "--fail-below", "90", *arguments]
        monkeypatch.setattr(sys, "argv", command)
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().err

    return run


def test_the_gate_judges_the_runs_since_a_step(gate):
    assert gate(one_kernel=True)[0] == 1


def test_the_gate_cannot_tell_across_a_step(gate):
    code, reasons = gate("--all-dates", one_kernel=True)
    assert code == 3
    assert "(step)" in reasons


def test_the_latest_boots_are_judged(gate):
    assert gate("--latest", "10", one_kernel=True)[0] == 1


def test_a_step_in_another_workload_does_not_stop_the_gate(gate):
    assert gate("--workload", "compile", one_kernel=True)[0] == 0


@pytest.mark.parametrize(("kernel", "code"), [("5.18.10", 0), ("5.18.14", 1), ("7.0", 3)])
def test_each_kernel_is_judged_by_itself(gate, kernel, code):
    assert gate("--kernel", kernel)[0] == code
