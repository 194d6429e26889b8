import io
from dataclasses import replace

from rich.console import Console

import diffsep as ds
from diffsep.discovery.result import Evidence, Mechanism
from diffsep.notices import Notice
from diffsep.report.graph.terminal import graph_view, notices_view
from diffsep.report.terminal import show
from tests.report.results import AWKWARD_NAMES, chain, full_result


def printed(view, width=80):
    console = Console(file=io.StringIO(), width=width)
    console.print(view)
    return console.file.getvalue()


def test_every_part_of_a_result_is_shown():
    words = " ".join(printed(graph_view(full_result()), 100).split())
    for expected in (
        "2 changed edges among 6 variables",
        "treated.csv (1,200 rows)",
        "akt -- erk shrank 0.5 0.25 -0.25 ± 0.1 1e-06 5e-06 pka mek, pka",
        "raf -> mek grew 1 3 +2 ± 0.5 <1e-300",
        "Two colliders disagree",
        "Curved pairs",
        "mek 120 1e-20 coefficients, noise",
        "One factor, 3, fits every change in mek",
        "100% raf -> mek 90%",
    ):
        assert expected in words


def test_a_cap_and_a_fixed_variable_stay_with_the_result_and_other_notices_go_apart():
    graph = full_result()
    result, notices = printed(graph_view(graph)), printed(notices_view(graph))
    assert [notice.message in result for notice in graph.notices] == [False, True, True]
    assert [notice.message in notices for notice in graph.notices] == [True, False, False]
    assert all(repr(graph).count(notice.message) == 1 for notice in graph.notices)


def test_no_notices_print_nothing():
    file = io.StringIO()
    show(notices_view(chain()), file)
    assert file.getvalue() == ""


def test_long_names_and_numbers_stay_whole_at_80_columns():
    given = tuple(f"covariate_{k}" for k in range(30))
    numbers = (-0.000123, -0.000456, -0.000333, -0.000444, -0.000222, 1.5e-100, 2.5e-99)
    edge = Evidence("flipper_length_mm", "total_sulfur_dioxide", True, *numbers, given)
    text = printed(graph_view(replace(full_result(), evidence=(edge,))))
    assert {edge.source, edge.target, "-0.000123", "-0.000456", "-0.000333", "1.5e-100"} <= set(text.split())
    assert "and 26 more" in " ".join(text.split())


def test_empty_columns_are_left_out():
    header = next(
        line for line in repr(ds.ldiffpc(ds.Model.example("witness-a"))).split("\n") if line[:4] == "edge"
    )
    assert "p" not in header


def test_an_empty_graph_says_so():
    assert repr(ds.ldiffpc(ds.Model.parse("X -> Y"))).startswith(
        "No changed edge was found among 2 variables."
    )


def test_a_long_ranking_is_cut_and_says_so():
    many = tuple(Mechanism(f"v{k}", ("noise",), 100 - k) for k in range(25))
    text = repr(replace(full_result(), mechanisms=many))
    assert ("v9 " in text, "v10" in text, "And 15 more" in text) == (True, False, True)


def test_names_are_neither_markup_nor_control_codes():
    assert all(name in repr(chain()) for name in AWKWARD_NAMES)
    assert "\x1b" not in repr(chain(("a\x1b[2J", "b", "c")))


def test_a_long_equalising_set_is_told_apart_from_the_given_one():
    edge = Evidence("raf", "mek", True, given=tuple("abcdefg"), equalised_by=tuple("abcdefh"))
    assert "the same, with h, without g" in repr(replace(full_result(), evidence=(edge,)))


def test_a_long_notice_is_one_line_in_a_log():
    notice = Notice("text", "Left out: " + "free sulfur dioxide, " * 20 + "pH.")
    assert notice.message in repr(replace(full_result(), notices=(notice,)))
