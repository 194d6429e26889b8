"""For each condition, the variables to examine and the rows to compare them with.

A set of variables that holds all its own ancestors has a distribution that no other mechanism affects. So a
condition that agrees with the baseline on every mechanism of such a set has the baseline's distribution
there, whatever else it changed, and its rows can be added to the baseline's as they are.
"""

import graphlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from diffsep.constants.survey import SURVEY
from diffsep.discovery.knowledge import Knowledge, Pair
from diffsep.discovery.survey.agreement import agreement
from diffsep.discovery.survey.structure import gram_matrices, shared_parents
from diffsep.graphs.reachability import closure
from diffsep.samples.samples import Environment, Samples


class Focus(NamedTuple):
    """Where one condition is examined.

    Attributes
    ----------
    suspects
        The variables at which an edge may have changed.
    variables
        Those and their ancestors, in a likely causal order.
    lenders
        The other conditions whose rows join the baseline's.
    parents
        The shared parents of every variable. There are none for a condition that is analysed by itself.
    arrows
        The shared arrows into the suspects whose direction is settled.
    is_plain
        Whether only slopes of shared edges seem to have changed. No nuisance does that, so none is sought.
    """

    suspects: frozenset[str]
    variables: tuple[str, ...]
    lenders: tuple[str, ...]
    parents: Mapping[str, tuple[str, ...]]
    arrows: frozenset[Pair] = frozenset()
    is_plain: bool = False


def focuses(pairs: Mapping[str, Samples], knowledge: Knowledge, alpha: float) -> dict[str, Focus]:
    """A condition with lagged copies, or with other variables than most, is examined whole and by itself."""
    found = {name: Focus(frozenset(pair.variables), pair.variables, (), {}) for name, pair in pairs.items()}
    varying = {label: _varying(pair) for label, pair in pairs.items() if not pair.exogenous}
    names = max(sorted(counts := Counter(varying.values())), key=counts.__getitem__, default=())
    usual = [label for label, own in varying.items() if own == names]
    if len(usual) < 2:
        return found
    grams = gram_matrices([pairs[label] for label in usual], names)
    positions, sure = shared_parents(grams, names, knowledge)
    differs, rewired, restless, newcomers, contested = agreement(grams, positions, alpha)
    parents = {names[v]: tuple(names[u] for u in sorted(own)) for v, own in enumerate(positions)}
    order = list(graphlib.TopologicalSorter(parents).static_order())
    required = {name for pair in knowledge.required for name in pair}.intersection(names)
    for row, label in zip(differs, usual, strict=True):
        row |= [name in pairs[label].fixed or name in pairs[label].entangled for name in names]
    for place, label in enumerate(usual):
        pair, moved = pairs[label], np.flatnonzero(rewired[place]).tolist()
        suspects = frozenset(names[v] for v in moved) | required
        if not suspects:
            found[label] = Focus(suspects, (), (), parents)
            continue
        needed = closure(parents, [*suspects, *(names[u] for u in newcomers[place])])
        # What was held still in the baseline has no shared mechanism, but may have become a cause.
        held = [name for name in pair.variables if pair.fixed.get(name) == 1]
        agrees = np.asarray(~differs[:, [name in needed for name in names]].any(axis=1))
        agrees &= not (held or contested[place, moved].any())
        agrees[place] = False
        lenders = _lenders(pair, {usual[k]: pairs[usual[k]] for k in np.flatnonzero(agrees)})
        into = [(u, v) for v in moved for u in positions[v]]
        is_plain = not (held or newcomers[place] or restless[place, [*moved, *(u for u, _ in into)]].any())
        arrows = frozenset((names[u], names[v]) for u, v in sure.intersection(into))
        variables = (*held, *(name for name in order if name in needed))
        found[label] = Focus(suspects, variables, lenders, parents, arrows, is_plain)
    return found


def _varying(pair: Samples) -> tuple[str, ...]:
    """The fitted variables that vary in the baseline."""
    return tuple(name for name in pair.variables if pair.fixed.get(name) != 1)


def _lenders(pair: Samples, agreeing: Mapping[str, Samples]) -> tuple[str, ...]:
    """Enough of them, the longest first, so that the cost of a condition does not grow with their number."""
    chosen, rows = [], pair.sizes[0]
    for label in sorted(agreeing, key=lambda label: (-agreeing[label].sizes[1], label)):
        if rows >= SURVEY.reference_ratio * pair.sizes[1]:
            break
        if pair.rows is not None and _treatment(agreeing[label]) == _treatment(pair):
            chosen.append(label)
            rows += agreeing[label].sizes[1]
    return tuple(chosen)


def _treatment(pair: Samples) -> tuple[object, ...]:
    """Rows can be put together only if they were prepared alike."""
    own = pair.environments[1]
    widths = None if own.covariates is None else own.covariates.shape[1]
    return own.rows is None, own.steps is None, own.groups is None, widths, pair.adjusted, pair.binary


def has_pairs(pair: Samples, focus: Focus) -> bool:
    """Whether the focus holds a pair that can be an edge."""
    return len(set(focus.variables).difference(pair.fixed)) >= 2


def against_reference(pair: Samples, focus: Focus, pairs: Mapping[str, Samples]) -> Samples:
    """The focus's variables, in the reference and in the condition."""
    local = pair.without(set(pair.variables).difference(focus.variables))
    if not focus.lenders:
        return local
    baseline, condition = local.environments
    parts, level = [baseline], baseline.cells.mean(axis=0)
    for label in focus.lenders:
        lender = pairs[label]
        at = np.array([lender.variables.index(name) for name in local.variables])
        part = lender.environments[1].keeping(at)
        if part.plain is not None:  # rows were adjusted towards a centre that is each pair's own
            part = replace(part, rows=part.cells + level - lender.environments[0].cells[:, at].mean(axis=0))
        parts.append(part)
    return local.having((_stacked(parts), condition))


def _stacked(parts: Sequence[Environment]) -> Environment:
    sizes = np.array([part.n for part in parts])
    shares, first = sizes / sizes.sum(), parts[0]
    joined: dict[str, Any] = {"rows": np.asfortranarray(np.vstack([part.cells for part in parts]))}
    if first.plain is not None:
        joined["plain"] = np.vstack([part.unmixed for part in parts])
    if first.covariates is not None:
        joined["covariates"] = np.vstack([part.covariates for part in parts if part.covariates is not None])
    if any(part.gaps is not None for part in parts):
        gaps = [np.zeros(part.cells.shape, bool) if part.gaps is None else part.gaps for part in parts]
        joined["gaps"] = np.vstack(gaps)
    for name in ("steps", "groups"):  # no series or cluster runs on from one table into the next
        if getattr(first, name) is not None:
            numbers = [getattr(part, name) - getattr(part, name).min() for part in parts]
            starts = np.cumsum([0, *(own.max() + 2 for own in numbers)])
            joined[name] = np.concatenate([own + start for own, start in zip(numbers, starts, strict=False)])
    for name in ("shortfall", "errors"):
        matrices = ((share, getattr(part, name)) for share, part in zip(shares, parts, strict=True))
        if terms := [share * matrix for share, matrix in matrices if matrix is not None]:
            joined[name] = sum(terms)
    worth = float(shares @ [part.worth for part in parts])
    return Environment(first.label, int(sizes.sum()), worth=worth, **joined)
