"""Across machines: CPU against mitigation."""

from pytest import approx

from spectax.reports.charts.fleet import grid_chart
from spectax.reports.display import Display
from tests.reports.cases import fleet_of, runs, sides


def on(cpu, name, mean, **fields):
    found = sides(runs(100, **fields), runs(mean, **fields), name=name)
    found.cpu_model = cpu
    return found


def test_a_cell_averages_only_measured_machines_of_one_cpu_on_the_same_tests():
    across = fleet_of(
        on("Haswell", "a", 90),
        on("Haswell", "b", 40),
        on("Haswell", "c", 10, test="another"),
        on("Haswell", "d", 99, simulated=True),
        on("Skylake", "e", 95, test="a third"),
    )
    assert [cell.figure.relative for cell in across.grid] == approx([0.6, 0.95, 0.99])
    chart = grid_chart(across, Display())
    assert [one.label for one in chart.series] == ["PTI"]
    assert [(chart.rows[mark.place].text, mark.text) for mark in chart.marks] == [
        ("Haswell", "60.0%"),
        ("Skylake", "95.0%*"),
        ("Haswell (simulated)", "99.0%"),
    ]
    assert grid_chart(across, Display(values="slowdown")).marks[0].text == "+66.7%"


def test_one_cpu_makes_no_grid():
    assert grid_chart(fleet_of(on("Haswell", "a", 90), on("Haswell", "b", 80)), Display()) is None
