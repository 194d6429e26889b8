"""Strategies that draw only what meets a premise, so that no example passes for want of one."""

from dataclasses import replace
from functools import cache
from itertools import combinations, permutations

from hypothesis import strategies as st

import diffsep as ds
from tests.separation import reference

CLAUSES = ("2a", "2b", "3.1", "3.2", "3.3")
RULES = (1, 2, 3)


def meeting(premise, **scope):
    """Every four-node structure that meets a premise, and some on five nodes, under any naming."""

    def pool():
        five = ds.structures(nodes=5, search="random", samples=1500, where=premise, **scope)
        return st.sampled_from([*ds.structures(nodes=4, where=premise, **scope), *five]).flatmap(renamings)

    return st.deferred(pool)


def renamings(model):
    def renamed(names):
        new = dict(zip(model.variables, names, strict=True))
        return ds.Model(
            [replace(node, name=new[name]) for name, node in model.nodes.items()],
            [replace(edge, source=new[edge.source], target=new[edge.target]) for edge in model.edges],
        )

    return st.permutations(model.variables).map(renamed)


def arrows_of(case):
    return frozenset(pair for pair in permutations(case.variables, 2) if case.edge_differs(*pair))


def has_triple(case):
    """Whether D has an unshielded triple, without which no algorithm draws an arrow."""
    triples = permutations(case.variables, 3)
    return any(
        case.pair_differs(x, k) and case.pair_differs(k, y) and not case.pair_differs(x, y)
        for x, k, y in triples
    )


@cache
def oriented(arrows, rules):
    """The arrows of a DAG that its colliders and these rules of Definition 5 give."""
    nodes = {node for arrow in arrows for node in arrow}

    def apart(x, y):
        return x != y and not {(x, y), (y, x)} & arrows

    known = {(x, k) for x, k in arrows if any((y, k) in arrows and apart(x, y) for y in nodes)}
    for _ in arrows:
        for a, b in arrows - known:
            sides = [c for c in nodes if (c, b) in known and c != a and not apart(a, c)]
            fired = {
                1: any((c, a) in known and apart(c, b) for c in nodes),
                2: any((a, c) in known for c in sides),
                3: any(apart(c, d) for c, d in combinations(sides, 2)),
            }
            known |= {(a, b)} if any(fired[rule] for rule in rules) else set()
    return known


@cache
def needing_rule(rule):
    """Diff-faithful structures in which some arrow takes this one of Meek's rules."""
    others = tuple(other for other in RULES if other != rule)

    def premise(case):
        return case.satisfies("diff-faithfulness") and oriented(arrows_of(case), others) != oriented(
            arrows_of(case), RULES
        )

    return meeting(premise)


@cache
def decided_by():
    """For each clause, the queries in which it alone makes an open path count, by the paper's own words."""
    found, reading = {clause: [] for clause in CLAUSES}, ds.Reading()
    for model in ds.structures(nodes=4, kinds="changed", max_changes=1):
        for x, y in combinations(model.variables, 2):
            paths = reference.simple_paths(reference.arrows(model), x, y)
            for given in reference.subsets(model, x, y):
                active = [path for path in paths if reference.is_active(model, path, given, reading)]
                clauses = {
                    clause for path in active for clause in reference.clauses(model, path, given, reading)
                }
                if len(clauses) == 1:
                    found[clauses.pop()].append((model, x, y, given))
    return found


def needing_clause(clause):
    return st.deferred(lambda: st.sampled_from(decided_by()[clause]))


diff_faithful = meeting(lambda case: case.satisfies("diff-faithfulness") and bool(arrows_of(case)))
with_a_triple = meeting(lambda case: case.satisfies("diff-faithfulness") and has_triple(case))
with_a_rule = st.one_of(*map(needing_rule, RULES))
