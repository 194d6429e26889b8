import contextlib
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diffsep as ds
from diffsep.model.examples import EXAMPLES
from diffsep.model.parts import Edge, Kind, Node

parse = ds.Model.parse


@pytest.mark.parametrize(
    ("attributes", "kind", "betas"),
    [
        ("", Kind.SAME, (None, None)),
        ("[changed]", Kind.CHANGED, (None, None)),
        ("[only=1]", Kind.ONLY_1, (None, None)),
        ("[only=2, beta=3]", Kind.ONLY_2, (None, 3)),
        ("[only=2, beta2=3]", Kind.ONLY_2, (None, 3)),
        ("[beta=0.1]", Kind.SAME, (Fraction(1, 10), Fraction(1, 10))),
        ('[beta="1/3" beta2=-2e-1]', Kind.CHANGED, (Fraction(1, 3), Fraction(-1, 5))),
        ("[beta=1, beta2=1.0]", Kind.SAME, (1, 1)),
        ("[beta=2, beta2=0]", Kind.ONLY_1, (2, None)),
        ("[changed, beta=2]", Kind.CHANGED, (2, None)),
        ("[beta2=2]", Kind.CHANGED, (None, 2)),
    ],
)
def test_edge_attributes(attributes, kind, betas):
    model = parse(f"X -> Y {attributes}")
    assert model.edges == (Edge("X", "Y", kind, betas),)
    assert parse(str(model)) == model


def test_node_attributes():
    model = parse("A [noise=1, noise2=4]; B [changed]; U [latent]; C [noise=2]; C [law=t3]")
    assert model.variables == ("A", "B", "C")
    assert model.nodes["A"] == Node("A", noise_changed=True, variances=(1, 4))
    assert model.nodes["B"] == Node("B", noise_changed=True)
    assert model.nodes["C"] == Node("C", variances=(2, 2), law="t3")


@pytest.mark.parametrize(
    "text",
    [
        "A -> B <- C",
        "A->B C->B",
        "{A, C} -> B",
        'dag {\r\nbb="0,0,1,1"\r\nA [exposure,pos="1,2"]\r\nA -> B [pos="0.1,-2"]\r\nB <- "C"\r\n}',
        "\ufeff# a comment\ndag G { A -> B; A -> B // twice\n C -> B }",
    ],
)
def test_dagitty_spellings(text):
    assert parse(text) == parse("A -> B; C -> B")


def test_published_dagitty_graphs_load(real_data):
    sizes = {path.stem: len(ds.Model.load(path).variables) for path in (real_data / "dagitty").iterdir()}
    assert sizes == {"M-bias": 3, "Shrier_2008": 13, "Thoemmes_2013": 9}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("X -> Y\nY -> Z\nZ -> X\nA -> B", "Line 3: .*cycle"),
        ("X -> Y\nY -> X [only=2]", "Line 2: .*cycle in G2"),
        ("\nX -> X", "Line 2: .*cycle"),
        ("X -> Y\nX -> Y [changed]", r"Line 2: X -> Y is given twice.*line 1"),
        ("A\nX [noise=0]", "Line 2: .*must be positive"),
        ("X [noise=1, noise2=-1]", "Line 1: .*must be positive"),
        ("X [noise=1]\nX [noise=2]", "Line 2: noise is given twice"),
        ("X -> Y [changed, beta=1, beta2=1]", "Line 1: .*marked changed"),
        ("X -> Y [only=1, beta2=1]", "contradict only=1"),
        ("X -> Y [only=3]", "1 or 2"),
        ("X -> Y [chnaged]", "Did you mean 'changed'"),
        ("X -> Y [beta]", "needs a value"),
        ("X -> Y [changed=false]", "takes no value"),
        ("X -> Y beta=2", "square brackets"),
        ("X [beta=1]", "not an attribute of a node"),
        ("X [law=gauss]", "Did you mean 'gaussian'"),
        ("X -> Y [beta=\"__import__('os').getcwd()\"]", "not a number"),
        ("X -> Y [beta=2**3]", "not a number"),
        ("X -> Y [beta=1/0]", "not a number"),
        ("X -> Y [beta=1e999999999]", "not a number"),
        ("X -- Y", "not --"),
        ("mag { X -> Y }", "must be a dag"),
        ("dag {\nX ->", "Line 2: .*ends too early"),
        ("A\nX => Y", "Line 2"),
        (" ", "empty"),
        ("{" * 5000 + "X" + "}" * 5000, "limit of 50"),
        (f"X -> Y [beta={'1' * 5000}]", "limit of 1,000"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_the_line_and_the_cause(text, message):
    with pytest.raises(ds.DiffsepError, match=message):
        parse(text)


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_print_and_parse_back(name):
    model = ds.Model.example(name)
    assert parse(str(model)) == parse(model.notation) == ds.Model.load(name) == model


@given(
    st.lists(
        st.text(min_size=1) | st.sampled_from(["dag", "a\\", 'a"b', "#"]), min_size=3, max_size=3, unique=True
    ),
    st.fractions().filter(bool),
)
def test_any_names_and_numbers_print_and_parse_back(names, beta):
    model = ds.Model(map(Node, names), [Edge(names[0], names[1], Kind.SAME, (beta, beta))])
    assert parse(str(model)) == model


PIECES = [
    *'XY{}[];,="\\\n #',
    "->",
    "<-",
    "<->",
    "--",
    "dag",
    "beta",
    "beta2",
    "only",
    "noise",
    "changed",
    "0",
    "1",
    "2",
]


@settings(max_examples=10 * settings().max_examples)
@given(st.text() | st.lists(st.sampled_from(PIECES)).map(" ".join))
def test_any_text_gives_a_model_or_a_clear_error(text):
    with contextlib.suppress(ds.DiffsepError):
        model = parse(text)
        assert parse(str(model)) == model
