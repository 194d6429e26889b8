"""How many of the identifiable arrows each method draws, given the population's covariance matrices.

It also times `identify`, and the other exact functions for researchers, at a usual size and at ten times it.
"""

import tempfile
from itertools import islice
from pathlib import Path

import diffsep as ds
from benchmarks.harness import parse_options, print_table, timed
from diffsep.claims.algorithms import claims_about
from diffsep.claims.search.scope import checked_scope
from diffsep.claims.search.tally import tally_batch

ROWS = 10**9


def guided(oracle):
    return ds.guided(*oracle.covariances(ROWS))


def shares(options):
    """The counts of `check_algorithm`, without its search for the smallest witnesses."""
    samples = 100 if options.quick else 500
    columns = {
        "identified-complete": "Identified arrows drawn",
        "identified-sound": "Drawn arrows that are identified",
        "skeleton-complete": "Edges of D found",
        "skeleton-sound": "Found edges that are in D",
    }
    rows = []
    for changed_noise in (False, True):
        scope = checked_scope(
            search="random", nodes=4, samples=samples, seed=options.seed, changed_noise=changed_noise
        )
        for name, algorithm in {"LDiffPC": "conservative", "Guided": guided}.items():
            claims = {claim.id: claim for claim in claims_about(algorithm)}
            tallies = tally_batch([claims[key] for key in columns], scope, scope.batch(0, samples), start=0)
            counts = [(tally.places - tally.failed_places, tally.places) for tally in tallies]
            cells = (f"{right:,} of {total:,} ({right / total:.1%})" for right, total in counts)
            rows.append([name, "may change" if changed_noise else "unchanged", *cells])
    title = f"{samples:,} random structures on 4 nodes, seed {options.seed}"
    print_table(title, ["Method", "Noise", *columns.values()], rows)


def speeds(options, folder):
    def every_change(nodes):
        return ds.Model.random(
            nodes, degree=3, changes=nodes * 3 // 2, noise_changes=nodes, symbolic=True, seed=options.seed
        )

    def chain(nodes):
        return ds.Model.parse(
            "; ".join(f"X{v} -> X{v + 1} [changed]; X{v} [changed]" for v in range(nodes - 1))
        )

    def numeric(nodes):
        return ds.Model.random(nodes, degree=3, seed=options.seed)

    def last_on_first(function):
        return lambda model: function(model, model.order[-1], of=model.order[0])

    tasks = {
        "`identify`, everything changed": (1000, every_change, ds.identify),
        "`identify`, a chain of open arrows": (1000, chain, ds.identify),
        "`equivalents`, the first 10": (100, chain, lambda model: ds.equivalents(model, limit=10)),
        "`total_effect`": (1000, numeric, last_on_first(ds.total_effect)),
        "`find_adjustment_set`": (1000, numeric, last_on_first(ds.find_adjustment_set)),
        "`precision`": (1000, numeric, lambda model: ds.precision(model, "X0", "X0")),
        "`is_d_separated`": (1000, numeric, lambda model: ds.is_d_separated(model, "X0", "X1")),
        "`Model.parse`": (1000, lambda nodes: str(numeric(nodes)), ds.Model.parse),
        "`Model.plot`, as SVG": (20, numeric, lambda model: model.plot().render("svg")),
        "`Model.save`, as TikZ": (20, numeric, lambda model: model.save(folder / "model.tex")),
        "`structures`, this many": (10_000, int, lambda count: list(islice(ds.structures(nodes=5), count))),
    }
    rows = []
    for title, (size, make, function) in tasks.items():
        size = max(10, size // 10) if options.quick else size
        function(make(10))  # loads what it needs
        subjects = [make(size), make(10 * size)]
        rows.append([title, f"{size:,}", *(timed(lambda s=s, f=function: f(s))[0] for s in subjects)])
    print_table("Exact functions", ["Function", "Nodes", "Seconds", "At ten times the size"], rows)


def run(options):
    shares(options)
    with tempfile.TemporaryDirectory() as folder:
        speeds(options, Path(folder))


if __name__ == "__main__":
    run(parse_options())
