"""How many of the identifiable arrows each method draws, given the population's covariance matrices.

It also times `identify`, and the other exact functions for researchers, at a usual size and at ten times it.
"""

import tempfile
from itertools import islice
from pathlib import Path

import diffsep as ds
from benchmarks.harness import parse_options, print_table, timed

ROWS = 10**9


def guided(oracle):
    return ds.guided(*oracle.covariances(ROWS))


def shares(options):
    samples = 100 if options.quick else 1000
    scope = {"search": "random", "nodes": 4, "samples": samples, "seed": options.seed}
    rows = []
    for changed_noise in (False, True):
        for name, algorithm in {"LDiffPC": "conservative", "Guided": guided}.items():
            trial = ds.check_algorithm(algorithm, changed_noise=changed_noise, **scope)
            counts = (
                f"{outcome.places - outcome.failed_places:,} of {outcome.places:,} ({outcome.share:.1%})"
                for outcome in map(
                    trial.__getitem__,
                    ("identified-complete", "identified-sound", "skeleton-complete", "skeleton-sound"),
                )
            )
            rows.append([name, "may change" if changed_noise else "unchanged", *counts])
    headers = [
        "Identified arrows drawn",
        "Drawn arrows that are identified",
        "Edges of D found",
        "Found edges in D",
    ]
    print_table(
        f"{samples:,} random structures on 4 nodes, seed {options.seed}", ["Method", "Noise", *headers], rows
    )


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
