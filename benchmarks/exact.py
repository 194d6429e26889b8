"""Symbolic coefficients against sympy, and the graphical verdicts against networkx's d-separation."""

import random
import signal
from itertools import combinations

import networkx as nx
import sympy
from sympy.core.cache import clear_cache
from sympy.polys.matrices import DomainMatrix

import diffsep as ds
from benchmarks.harness import parse_options, print_table, timed
from diffsep.algebra.expressions import parameter


def covariance_matrix(model, names):
    """The covariances of `names` in sympy's polynomial ring, by recursion over their ancestors alone."""
    ancestors = model.ancestors(names)
    order = [name for name in model.order if name in ancestors]
    betas = {v: {e.source: parameter(model, e.source, v) for e in model.incoming[v]} for v in order}
    noises = {v: parameter(model, v) for v in order}
    ring = sympy.ZZ[(*noises.values(), *(beta for row in betas.values() for beta in row.values()))]
    cov = {}
    for place, v in enumerate(order):
        for k in order[: place + 1]:
            own = ring(noises[v]) if k == v else ring.zero
            cov[v, k] = cov[k, v] = sum((ring(beta) * cov[u, k] for u, beta in betas[v].items()), own)
    matrix = DomainMatrix([[cov[a, b] for b in names] for a in names], (len(names),) * 2, ring)
    return matrix[1:, 1:], matrix[1:, :1]


def plain_sympy(model, names):
    """The normal equations, solved over the field of rational functions."""
    left, right = covariance_matrix(model, names)
    return left.to_field().lu_solve(right.to_field()).to_Matrix()[0]


def tuned_sympy(model, names):
    """The same without fractions, cancelling once at the end."""
    left, right = covariance_matrix(model, names)
    numerators, denominator = left.solve_den(right)
    above, below = numerators[0, 0].element.cancel(denominator)
    return above.as_expr() / below.as_expr()


def ours(model, names):
    return ds.coefficient(model, names[0], on=names[1], given=names[2:])


def timed_cold(route, model, names, patience, repeats):
    """The least time with sympy's cache empty, and the expression; or None twice after `patience` seconds."""

    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    runs = []
    try:
        while len(runs) < repeats and sum(seconds for seconds, _ in runs) < 2:
            clear_cache()
            signal.alarm(patience)
            runs.append(timed(lambda: route(model, names)))
    except TimeoutError:
        return None, None
    finally:
        signal.alarm(0)
    return min(runs, key=lambda run: run[0])


def complete(size):
    return ds.Model.parse("; ".join(f"X{a} -> X{b}" for a, b in combinations(range(size), 2)))


def algebra_cases(seed):
    yield "complete, 5 nodes", complete(5), ["X0", "X4", "X1", "X2", "X3"]
    yield "complete, 5 nodes", complete(5), ["X2", "X3", "X4"]
    yield "complete, 7 nodes", complete(7), ["X0", "X6", "X1", "X2", "X3", "X4", "X5"]
    yield "complete, 7 nodes", complete(7), ["X3", "X4", "X5", "X6"]
    model = ds.Model.random(20, degree=3, changes=0, symbolic=True, seed=seed)
    deepest = sorted(model.order, key=lambda name: -len(model.ancestors([name])))[:4]
    yield "sparse, 20 nodes", model, deepest


def algebra_rows(options):
    patience, repeats = (5, 3) if options.quick else (60, 10)
    for label, model, names in algebra_cases(options.seed):
        seconds, expression = timed_cold(ours, model, names, patience, repeats)
        row = [label, f"{names[0]} ~ {names[1]} given {' '.join(names[2:])}", seconds]
        for route in (plain_sympy, tuned_sympy):
            theirs, other = timed_cold(route, model, names, patience, repeats)
            if theirs is None:
                row += [f"> {patience}", f"> {patience / seconds:,.0f}"]
            else:
                point = {s: sympy.Integer(n) for n, s in enumerate(other.free_symbols, start=2)}
                assert other.xreplace(point) == expression.xreplace(point)
                row += [theirs, theirs / seconds]
        yield row


def graph_cases(size, seed):
    """Invariant coefficients with changes among their ancestors, so that both graphs are searched in full."""
    rng = random.Random(seed)
    last = f"X{size - 1}"
    links = [f"X{a} -> X{a + 1}" for a in range(size - 1)]
    yield "chain", ds.Model.parse("; ".join([*links, "W -> X0 [only=1]"])), last, "X0", []
    links += [f"X{rng.randrange(b - 1)} -> X{b}" for b in range(2, size)]
    given = [f"X{a}" for a in rng.sample(range(1, size - 1), 10)]
    yield (
        "chain with shortcuts",
        ds.Model.parse("; ".join([*links, "W -> X0 [only=1]"])),
        last,
        "X0",
        given,
    )
    model = ds.Model.random(size, degree=4, symbolic=True, seed=seed)
    edge = next(e for name in reversed(model.order) for e in model.incoming[name] if not e.differs)
    parents = [e.source for e in model.incoming[edge.target] if e != edge]
    yield "random, degree 4", model, edge.target, edge.source, parents


def graph_row(label, model, y, x, given, repeats):
    graphs = [model.to_networkx(env) for env in (1, 2)]
    seconds, invariant = timed(lambda: ds.is_invariant(model, y, on=x, given=given), repeats)
    assert invariant
    theirs, _ = timed(lambda: [nx.is_d_separator(graph, x, y, set(given)) for graph in graphs], repeats)
    separation, _ = timed(lambda: ds.is_diff_separated(model, x, y, given), repeats)
    size = len(model.nodes)
    return [
        label,
        size,
        1e3 * seconds,
        1e6 * seconds / size,
        1e3 * theirs,
        theirs / seconds,
        1e3 * separation,
    ]


def run(options):
    print_table(
        "A symbolic coefficient, in seconds (sympy's DomainMatrix: plain is lu_solve, tuned is solve_den)",
        ["graph", "query", "diffsep", "plain sympy", "ratio", "tuned sympy", "ratio"],
        algebra_rows(options),
    )
    sizes = (1_000, 10_000) if options.quick else (1_000, 10_000, 100_000)
    rows = [graph_row(*case, 5) for size in sizes for case in graph_cases(size, options.seed)]
    print_table(
        "Graphical verdicts, in milliseconds",
        [
            "graph",
            "nodes",
            "is_invariant",
            "µs per node",
            "is_d_separator twice",
            "ratio",
            "is_diff_separated",
        ],
        sorted(rows, key=lambda row: row[:2]),
    )


if __name__ == "__main__":
    run(parse_options())
