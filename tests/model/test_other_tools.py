"""Models as other tools write them, and as users mistype them."""

import pytest

import diffsep as ds

parse = ds.Model.parse
PLAIN = parse("A -> B; C -> B")


@pytest.mark.parametrize("end", ["\r", "\r\n", "\n"])
def test_any_line_end_ends_a_comment_and_counts_as_one_line(end):
    assert parse(end.join(["# note", "A -> B // more", "C -> B"])) == PLAIN
    with pytest.raises(ds.DiffsepError, match=r"Line 3, column 3: cannot read '\? B'"):
        parse(end.join(["# note", "A -> B", "C ? B", "D"]))


@pytest.mark.parametrize(
    "text",
    [
        'dag { graph [bb="0,0,1,1"] A -> B <- C }',
        'dag { graph [label="x"]; A [color="red"]; A -> B <- C }',
        'digraph "my graph" { node [shape=box] edge [color=blue] /* two\nlines */ A -> B; C -> B }',
        "pdag { A -> B <- C }",
    ],
)
def test_what_only_draws_a_graph_is_ignored_quietly(text, caplog):
    assert parse(text) == PLAIN
    assert not caplog.text


def test_an_unknown_attribute_is_named_and_a_near_miss_is_refused(caplog):
    assert parse("A -> B [weight=2]; C -> B") == PLAIN
    assert "ignored unknown attributes: weight" in caplog.text
    for typo, meant in {"bta=1": "beta", "Beta=1": "beta", "onli=1": "only", "change": "changed"}.items():
        with pytest.raises(ds.DiffsepError, match=f"Did you mean '{meant}'"):
            parse(f"A -> B [{typo}]")


def test_a_flag_may_be_one_and_a_keyword_may_name_a_node():
    assert parse("a [latent=1]; a -> b").variables == ("b",)
    assert parse("node [noise=2]; graph -> node").nodes["node"].variances == (2, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("X, W -> Y", "comma ends a statement, so X"),
        ("Y -> X, W", "comma ends a statement, so W"),
        ("source,target\nA,B\nB,C\n", "list of edges"),
        ("A;B;0.5\nB;C;1\n", "list of edges"),
        ("A\tB\nB\tC\n", "list of edges"),
        ("a E @0,0\nb O @1,1\n\na b\n", "old format"),
        ("a 1\r\nb 1\r\n\r\na b\r\n", "old format"),
        ("A -> B [dir=none]", "dir=none"),
        ("notation=3; A -> B", "not 3"),
        ("A -> B [beta=nan]", "not a number"),
    ],
)
def test_another_format_is_named(text, cause):
    with pytest.raises(ds.DiffsepError, match=cause):
        parse(text)


def test_a_bare_name_beside_an_edge_keeps_dagittys_meaning_with_a_notice(caplog):
    assert parse("body; mass -> Y") == parse("body\nmass -> Y")
    assert parse("{A C} -> B") == PLAIN
    assert not caplog.text
    assert parse("dag { body mass -> Y }") == parse("body; mass -> Y")
    assert "beside an edge: body" in caplog.text


@pytest.mark.parametrize("syntax", ["dagitty", "dot"])
def test_our_own_exports_read_back(syntax):
    graph = ds.ldiffpc(parse('{A "b c"} -> Y [beta=1, beta2=3]; Z; {A "b c" Y Z} [noise=1]'))
    assert parse(graph.to_text(syntax)) == parse('{A "b c"} -> Y; Z')
