import re
from html import escape

import pytest

from spectax.reports.study.prose import prose_html
from tests.support.markdown import GROWING_MARKDOWN


def width_of(markdown):
    return int(re.search(r"--needs:(\d+)", prose_html(markdown))[1])


def test_a_cell_is_labelled_with_the_text_of_its_heading():
    html = prose_html('| | **Cost** `x` | "><b> |\n|-|-|-|\n| pti | 10% | 1 |\n| off | 0% |')
    assert re.findall(r"<td(.*?)>", html) == 2 * [
        "",
        ' data-label="Cost x"',
        ' data-label="&quot;&gt;&lt;b&gt;"',
    ]


def test_a_table_needs_room_for_its_longest_word_but_not_for_its_longest_sentence():
    phone = 22
    head = "| Name | Note |\n|-|-|\n"
    assert width_of(f"{head}| pti | {'word ' * 50} |") < phone
    assert width_of(f"{head}| pti | {'word' * 10} |") > phone


@pytest.mark.parametrize("text", GROWING_MARKDOWN.values(), ids=GROWING_MARKDOWN)
def test_text_that_would_grow_out_of_step_is_shown_whole_as_it_was_typed(text):
    assert f"<pre>{escape(text)}</pre>" in prose_html(text)


def test_large_tables_and_many_references_of_the_usual_kind_are_drawn():
    table = "| Configuration | Throughput in transactions a second |\n|-|-|\n" + "|a|1|\n" * 2000
    links = f"[k]: https://example.org/{'long/' * 30}\n\n" + "See [k]. " * 500
    html = prose_html(f"{table}\n{links}")
    assert (html.count("<td"), html.count("<a ")) == (4000, 500)
