"""From a test of equality to a `DifferenceGraph`."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

from diffsep.discovery.assembly import Subject, empty_graph
from diffsep.discovery.knowledge import Knowledge, Pair, unordered
from diffsep.discovery.orientation import known_skeleton, orient
from diffsep.discovery.result import DifferenceGraph, Evidence, Separation
from diffsep.discovery.subset.search import MAX_VARIABLES, SearchOptions, SubsetSearch
from diffsep.equality.protocol import EqualityTest
from diffsep.errors import LimitError
from diffsep.model.model import Model
from diffsep.notices import Notice
from diffsep.regression.multiplicity import benjamini_hochberg
from diffsep.samples.samples import Samples

_FEW_ROWS = 50


def search_graph(
    subject: Subject,
    test: EqualityTest,
    options: SearchOptions,
    knowledge: Knowledge,
    settings: Mapping[str, Any],
    *,
    tiebreak: EqualityTest | None = None,
) -> DifferenceGraph:
    """Run the subset search and orient what it keeps.

    `settings` holds the method's name and its own options. `tiebreak` is a stricter test, which gets a say
    on the triples that the conservative rule leaves ambiguous.
    """
    names = tuple(test.variables)
    if len(names) > MAX_VARIABLES:
        raise LimitError(
            f"A subset search on {len(names):,} variables is past the limit of {MAX_VARIABLES:,}. "
            "Choose fewer columns (--columns, --top), or use --method guided."
        )
    position = {name: index for index, name in enumerate(names)}
    graph = empty_graph(subject, knowledge, {**settings, **_recorded(options, subject)})
    fixed = subject.fixed if isinstance(subject, Samples) else {}
    pairs = list(combinations([index for index, name in enumerate(names) if name not in fixed], 2))

    def named(indices: tuple[int, ...]) -> Any:
        return tuple(names[index] for index in indices)

    def link(pair: Pair) -> tuple[int, int]:
        x, y = sorted(position[name] for name in pair)
        return x, y

    search = SubsetSearch(test, pairs, options)
    found = [named(pair) for pair in search.kept]
    skeleton = [link(pair) for pair in known_skeleton(found, knowledge)]
    triples = search.triples(skeleton)
    if tiebreak is not None and options.colliders == "conservative":
        triples = search.settle(triples, skeleton, tiebreak)
    colliders = [[(x, middle), (y, middle)] for x, middle, y in map(named, triples.colliders)]
    pattern = orient(found, colliders, list(map(named, triples.non_colliders)), knowledge)

    is_exact = isinstance(subject, Model)
    # A scan may settle a clear case with a cheaper statistic, so the evidence is asked of the test itself.
    p_values = {pair: test.p_value(*pair, finding.given) for pair, finding in search.kept.items()}
    adjusted = dict(zip(p_values, benjamini_hochberg([*p_values.values()], len(pairs)).tolist(), strict=True))

    def evidence(source: str, target: str, directed: bool) -> Evidence:
        edge, pair = Evidence(source, target, directed), link((source, target))
        finding = search.kept.get(pair) or search.separated.get(pair)
        if finding is None:
            return edge
        _, first, second = test.compare(position[target], position[source], finding.given)
        edge = replace(edge, given=named(finding.given))
        if first is not None and second is not None and math.isfinite(second - first):
            edge = replace(edge, first=float(first), second=float(second), difference=float(second - first))
        if is_exact:
            return edge
        p_value = float(p_values.get(pair, finding.p_value))
        return replace(edge, p_value=p_value, adjusted_p_value=adjusted.get(pair, 1.0))

    return replace(
        graph,
        evidence=tuple(evidence(*edge) for edge in pattern.edges),
        settings={**graph.settings, "largest_set_size": search.largest_set},
        measure=test.measure,
        separations=tuple(
            Separation(
                *unordered(*named(pair)), named(finding.given), None if is_exact else float(finding.p_value)
            )
            for pair, finding in search.separated.items()
        ),
        ambiguous=tuple(sorted(map(named, triples.ambiguous))),
        conflicts=pattern.conflicts,
        notices=graph.notices
        + _cap_notices(search.largest_set, len(names), options)
        + _power_notices(subject)
        + _assumption_notices(subject, settings),
    )


def _recorded(options: SearchOptions, subject: Subject) -> dict[str, Any]:
    recorded = {
        "alpha": float(options.alpha),
        "max_set_size": None if options.max_set_size is None else int(options.max_set_size),
        "colliders": options.colliders,
    }
    if isinstance(subject, Model):
        del recorded["alpha"]
    return recorded


def _cap_notices(largest_set: int, variables: int, options: SearchOptions) -> tuple[Notice, ...]:
    if largest_set >= variables - 2:
        return ()
    cause = (
        "as asked" if largest_set == options.max_set_size else "since there are too few rows for larger ones"
    )
    message = (
        f"Conditioning sets were capped at size {largest_set} (of {variables - 2}), {cause}. "
        "An edge that only a larger set would remove is kept, and arrows are less certain."
    )
    return (Notice("cap", message),)


def _power_notices(subject: Subject) -> tuple[Notice, ...]:
    if not isinstance(subject, Samples) or min(subject.sizes) >= _FEW_ROWS:
        return ()
    message = (
        f"With only {min(subject.sizes)} rows in a table the tests seldom reject, and one that does not "
        "removes its edge. A missing edge says little."
    )
    return (Notice("few-rows", message),)


def _assumption_notices(subject: Subject, settings: Mapping[str, Any]) -> tuple[Notice, ...]:
    if not isinstance(subject, Samples):
        return ()
    from diffsep.samples.assumptions import broken_assumptions

    return broken_assumptions(
        subject, is_linear=settings.get("estimator") not in ("knn", "discrete", "mixed")
    )
