import re

from spectax.reports.study.prose import prose_html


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
