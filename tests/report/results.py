"""Results to report, built without a search."""

from itertools import pairwise

import numpy as np
import pandas as pd

from diffsep.discovery.result import (
    Conflict,
    DifferenceGraph,
    Evidence,
    Frequency,
    Mechanism,
    Nuisance,
    Separation,
    Source,
    Unsettled,
)
from diffsep.model.model import Model
from diffsep.model.printing import quote
from diffsep.notices import Notice
from diffsep.samples.loading import load_samples

AWKWARD_NAMES = (
    *("<b>", "=1+1", 'a"b', "a\\", "a\\\\", "\\N", "$x$", "$\\frac$", "a:b", "node", "蛋白质", "a b", "a_b"),
    *("%CD4", "&lt;", "[red]", "{{ 7*7 }}", "a;b", "a,b", "-x", "_x", "</svg><script>"),
)


def full_result():
    """Every field is filled."""
    return DifferenceGraph(
        variables=("raf", "mek", "erk", "akt", "pka", "dose"),
        evidence=(
            Evidence(
                "akt", "erk", False, 0.5, 0.25, -0.25, -0.35, -0.15, 1e-6, 5e-6, ("pka",), ("mek", "pka")
            ),
            Evidence("raf", "mek", True, 1.0, 3.0, 2.0, 1.5, 2.5, 0.0, 0.0),
        ),
        settings={"method": "guided", "alpha": 0.05, "columns": ["raf", "mek"], "version": "0.1.0"},
        environments=(Source("control.csv", 853, "control.csv"), Source("treated.csv", 1200, "treated.csv")),
        separations=(Separation("erk", "raf", ("mek",), 0.4),),
        ambiguous=(("akt", "erk", "mek"),),
        conflicts=(Conflict("arrows", "akt", "erk", "Two colliders disagree on akt - erk."),),
        curved=(Evidence("pka", "akt", True, 0.2, 0.4, 0.2, 0.1, 0.3, 1e-4, 1e-3),),
        mechanisms=(Mechanism("mek", ("coefficients", "noise"), 120.5, 1e-20, 3.0, 0.1, 3.0),),
        frequencies=(Frequency("akt", "erk", 0.6, 0.1, 0.0), Frequency("mek", "raf", 1.0, 0.0, 0.9)),
        notices=(
            Notice("text", "Left out as text: batch.", ("batch",)),
            Notice("cap", "Conditioning sets were capped at size 2."),
            Notice("fixed", "dose is fixed in treated.csv.", ("dose",)),
        ),
        scales=(1.0, 20.0, 2.0, 2.0, 1.0, 1.0),
    )


def chain(names=AWKWARD_NAMES):
    """A chain through these names, with rows, in which every second edge is undirected."""
    random = np.random.default_rng(0)
    samples = load_samples(*(pd.DataFrame(random.normal(size=(40, len(names))), columns=names) for _ in "12"))
    edges = [
        Evidence(*(pair if k % 2 else sorted(pair)), bool(k % 2), 1.0, 2.0, 1.0, given=(names[k - 1],))
        for k, pair in enumerate(pairwise(names))
    ]
    return DifferenceGraph(names, tuple(edges), {}, (Source("<i>", 40), Source("_$y$", 40)), samples=samples)


def fitted(model: Model, n=300):
    """A model's true difference graph, with least-squares evidence from a sample of it."""
    frames = model.sample(n, seed=0)
    samples = load_samples(*frames)
    edges = []
    for source, target in sorted(model.difference):
        given = tuple(sorted(edge.source for edge in model.incoming[target] if edge.source != source))
        first, second = (
            float(np.linalg.lstsq(np.c_[frame[[source, *given]], np.ones(n)], frame[target])[0][0])
            for frame in frames
        )
        edges.append(Evidence(source, target, True, first, second, second - first, given=given))
    return DifferenceGraph(
        samples.variables,
        tuple(edges),
        {},
        (Source("control", n), Source("treated", n)),
        scales=tuple(samples.moments.scale.tolist()),
        samples=samples,
    )


def model_of(graph):
    return Model.parse("; ".join(f"{quote(edge.source)} -> {quote(edge.target)}" for edge in graph.evidence))


def contested():
    """A true edge from a lagged source, a gain and a hidden cause that explain changes away, and a tie."""
    tie = Evidence("E", "F", False, 0.2, 0.6, 0.4, 0.3, 0.5, 1e-8, 1e-7)
    return DifferenceGraph(
        ("X", "Y", "Z", "W", "A", "B", "E", "F", "X[t-1]"),
        (Evidence("X[t-1]", "Y", True, -0.7, 0.02, 0.72, 0.62, 0.82, 1e-30, 1e-28),),
        {"method": "guided"},
        (Source("before", 1000), Source("after", 1000)),
        mechanisms=(
            Mechanism("Z", ("gain",), 1.9, scale_factor=2.54, message="reads 2.54 times as high"),
            Mechanism("Y", ("coefficients",), 0.7, 1e-28, message="responds differently to X[t-1]"),
        ),
        notices=(Notice("series", "The rows are a time series."),),
        scales=(1.0,) * 9,
        unsettled=(
            Unsettled("E", "F", "hidden-cause", "E - F changed, or a hidden cause of both did.", 1, tie),
        ),
        nuisances=(
            Nuisance("gain", ("Z",), "gain", 2.54, (("Z", "W"),), "Z reads 2.54 times higher in table 2."),
            Nuisance(
                "hidden-cause", ("A", "B"), "variance", 2, (("A", "B"),), "A hidden cause of A and B grew."
            ),
        ),
        transforms={"X": "log"},
    )
