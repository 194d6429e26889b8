"""From a violation to the smallest one that can be found."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from diffsep.claims.facts.batch import BatchFacts
from diffsep.claims.facts.space import Space
from diffsep.claims.search.census import count
from diffsep.claims.search.scope import Scope
from diffsep.claims.search.tally import Specimen, tally_batch, views
from diffsep.claims.statements.claim import Claim
from diffsep.model.model import Model

Structure = tuple[int, ...]


def smallest(claims: Sequence[Claim], found: Sequence[Specimen], scope: Scope) -> list[Specimen]:
    """Improve on each claim's smallest violation in the scope, with fewer nodes too."""
    if not scope.is_exhaustive:
        return [_shrunk(claim, specimen, scope) for claim, specimen in zip(claims, found, strict=True)]
    best = list(found)
    for nodes in range(2, scope.nodes):
        if open_ := [index for index, specimen in enumerate(best) if specimen.nodes > nodes]:
            tallies = count([claims[index] for index in open_], replace(scope, nodes=nodes))
            for index, tally in zip(open_, tallies, strict=True):
                best[index] = tally.smallest or best[index]
    return best


def violating_model(claim: Claim, specimen: Specimen, scope: Scope) -> Model:
    """The specimen under the first naming that breaks the claim, without hidden nodes that have no edge."""
    scope = replace(scope, nodes=specimen.nodes)
    facts = BatchFacts(scope.space, np.array([specimen.digits], np.uint8).T, scope.reading)
    model = next((view for view, _ in views([claim], scope, facts) if claim.judge(view)[1]), facts).model(0)
    return Model((n for n in model.nodes.values() if not n.latent or model.outgoing[n.name]), model.edges)


def _shrunk(claim: Claim, specimen: Specimen, scope: Scope) -> Specimen:
    """Step to the smallest neighbour that still violates the claim, until there is none."""
    while True:
        for space, candidates in _neighbourhoods(replace(scope, nodes=specimen.nodes), specimen.digits):
            digits = space.admitted(np.array(candidates, np.uint8).T)
            better = tally_batch([claim], replace(scope, nodes=space.nodes), digits)[0].smallest
            if better is not None and better < specimen:
                specimen = better
                break
        else:
            return specimen


def _neighbourhoods(scope: Scope, structure: Structure) -> Iterator[tuple[Space, list[Structure]]]:
    """One node fewer; one slot changed; and last both, which can bridge the node that was dropped."""
    space, smaller = scope.space, replace(scope, nodes=scope.nodes - 1).space
    dropped = [
        tuple(digit for digit, ends in zip(structure, space.ends, strict=True) if node not in ends)
        for node in range(space.hidden, space.width)
    ]
    if smaller.nodes >= 2:
        yield smaller, dropped
    yield space, _variants(space, structure)
    if smaller.nodes >= 2:
        yield smaller, [variant for rest in dropped for variant in _variants(smaller, rest)]


def _variants(space: Space, structure: Structure) -> list[Structure]:
    return [
        (*structure[:slot], digit, *structure[slot + 1 :])
        for slot, options in enumerate(space.slots)
        for digit in range(len(options))
    ]
