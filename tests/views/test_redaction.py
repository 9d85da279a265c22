from typing import Literal

from pydantic import BaseModel

from spectax.analysis.comparison.build import compare
from spectax.analysis.comparison.types import Comparison
from spectax.model.bundle import Notice
from spectax.model.repeats import repeat_notice
from spectax.reports.text.warnings import comparison_warnings, worded
from spectax.views.redaction import anonymised
from tests.reports.cases import runs, sides


class Link(BaseModel):
    kind: str = "compare"
    filters: dict[str, list[str]] = {}
    live: str | None = "/compare"


class Frozen(Comparison):
    view: Link = Link()


def published(old, new, name):
    frozen = Frozen(**dict(worded(compare(sides(old, new, name=name)))))
    return anonymised(frozen, [name], several_machines=False).snapshot


def test_an_environment_s_values_leave_both_the_facts_and_the_words():
    old, new = runs(100), runs(90)
    for run in old:
        run.environment = {"server": "10.0.0.7", "governor": "powersave"}
    for run in new:
        run.environment = {"server": "10.0.0.8", "governor": "performance"}
    public = published(old, new, "db-01")
    assert [one.text for one in comparison_warnings(public)] == [
        "The CPU governor differs: powersave on off, performance on on.",
        "“server” differs.",
    ]
    assert "10.0.0" not in public.model_dump_json()


def test_a_machine_s_name_leaves_an_upload_s_warning_but_spoils_no_word_of_ours():
    new = runs(90, boots=1)
    new[0].warnings.append(Notice(code="boot-disk", message="The disk of boot was full."))
    [candidate] = published(runs(100, boots=1), new, "boot").candidates
    ours, uploaded = candidate.warnings
    assert (ours.code, "[machine]" in ours.message) == ("few-boots", False)
    assert (uploaded.code, uploaded.text) == ("hidden", "The disk of [machine] was full.")
    assert uploaded.text in uploaded.message


def test_a_machine_named_like_a_mitigation_leaves_our_word_for_it():
    [candidate] = published(runs(100, test="on pti"), runs(90, test="on pti"), "pti").candidates
    assert (candidate.subject, candidate.tests[0].test) == ("PTI", "on [machine]")
    assert "PTI" not in published(runs(100), runs(90), "PTI").model_dump_json()


def test_the_ids_of_repeated_runs_leave_both_the_facts_and_the_words():
    new = runs(90)
    new[0].id, new[1].id = "0123456789abcdef", "fedcba9876543210"
    new[1].warnings.append(repeat_notice(new[1].id, new[0].id, 1))
    public = published(runs(100), new, "db-01")
    [candidate] = public.candidates
    [facts], (earlier, later, _) = candidate.warnings, candidate.config.run_ids
    assert (facts.kind, facts.run_id, facts.earlier_run_id) == ("repeated-samples", later, earlier)
    assert later in facts.message
    assert not any(run.id in public.model_dump_json() for run in new[:2])


def test_a_field_that_is_added_later_is_masked_unless_its_type_says_that_it_is_ours():
    class Later(BaseModel):
        remark: str = "moved to slower"
        by_host: dict[str, list[str]] = {"slower": ["from db-02"]}
        trend: Literal["slower", "faster"] | None = "slower"

    public = anonymised(Later(), ["slower", "db-02"], several_machines=False)
    assert dict(public.snapshot) == {
        "remark": "moved to [machine]",
        "by_host": {"[machine]": ["from [machine B]"]},
        "trend": "slower",
    }
    assert public.texts["remark"] == ["moved to [machine]"]
