"""Every public function and command, at a usual size and at ten times it; start-up; first-run compilation."""

import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

import diffsep as ds
from benchmarks.harness import measured, parse_options, print_table, timed

LIBRARIES = "import numpy, pandas, scipy.special, numba, typer, rich.table"


def seconds_of(*arguments, repeats=2, **environment):
    """The wall time of a fresh interpreter."""
    return min(measured(*arguments, **environment)[0] for _ in range(repeats))


def write_tables(folder, name, variables, rows, seed):
    tables = ds.Model.random(variables, degree=3, seed=seed).sample(rows, seed=seed)
    paths = [folder / f"{name}{env}.csv" for env in (1, 2)]
    for table, path in zip(tables, paths, strict=True):
        table.to_csv(path, index=False, float_format="%.6g")
    return paths


def model_tasks(folder, scale, seed):
    """Yields (task, size, Python call, command)."""
    nodes = 20 * scale
    model, path = ds.Model.random(nodes, symbolic=True, seed=seed), folder / "model.txt"
    path.write_text(str(model))
    size = f"{nodes} nodes"
    edge = next(edge for edge in model.edges if edge.differs)
    x, y = edge.source, edge.target

    def fresh():  # answers are cached on a model, so each call gets its own
        return ds.Model(model.nodes.values(), model.edges)

    def each_query(functions):
        return lambda: [function(fresh()) for function in functions]

    yield "Model.load, str", size, lambda: str(ds.Model.load(path)), None
    yield "Model.random", size, lambda: ds.Model.random(nodes), None
    graphs = model.to_networkx(1), model.to_networkx(2)
    yield "Model.from_networkx", size, lambda: ds.Model.from_networkx(*graphs), None
    simulate = ["simulate", path, "-o", folder / "drawn", "--overwrite"]
    yield "sample, simulate", f"{size}, 1,000 rows", lambda: model.sample(1000), simulate
    yield "Model.plot", size, lambda: model.plot().save(folder / "model.svg"), None
    algebra = [partial(f, response=y, on=x) for f in (ds.coefficient, ds.coefficient_difference)]
    algebra += [
        lambda m, f=f: f(m, x, y)
        for f in (ds.covariance, ds.squared_partial_correlation, ds.mutual_information)
    ]
    yield "six expressions", size, each_query([*algebra, lambda m: ds.residual_variance(m, y)]), None
    verdicts = [
        partial(f, response=y, on=x) for f in (ds.coefficients_equal, ds.is_invariant, ds.dependencies)
    ]
    yield (
        "three verdicts, dependencies",
        size,
        each_query([*verdicts, lambda m: ds.is_diff_separated(m, x, y)]),
        None,
    )
    yield "20 paths", size, lambda: list(islice(ds.paths(fresh(), x, y), 20)), None
    u, v = next((e.source, e.target) for e in model.edges if not e.differs and e.source in model.targets)
    searches = [lambda m: ds.find_diff_separator(m, u, v), lambda m: ds.find_invariant_set(m, v, on=u)]
    yield "find a separating, an invariant set", size, each_query(searches), None
    classical = [
        lambda m: ds.total_effect(m, y, of=x),
        lambda m: ds.precision(m, x, y),
        lambda m: ds.is_d_separated(m, x, y),
    ]
    yield "total effect, precision, d-separation", size, each_query(classical), None
    yield "identify", size, lambda: ds.identify(fresh()), ["identify", path]
    yield "explain", size, lambda: repr(ds.explain(fresh(), y, on=x)), ["explain", path, y, x]


def exhaustive_tasks(folder, scale, seed):
    """Three more variables make an exhaustive search about ten times larger."""
    extra = 3 * (scale > 1)
    model = ds.Model.random(6 + extra, symbolic=True, seed=seed)
    size = f"{6 + extra} nodes"
    yield "audit", size, lambda: repr(ds.audit(model)), ["explain", model.notation]
    yield "ldiffpc, oracle", size, lambda: ds.ldiffpc(model), ["discover", "--model", model.notation]
    nodes = 4 + (scale > 1)
    check = ["check", "proposition-2", "--nodes", nodes]
    yield "check, one claim", f"{nodes} nodes", lambda: ds.check("proposition-2", nodes=nodes), check
    yield (
        "check, every claim",
        f"{nodes - 1} nodes",
        lambda: ds.check(nodes=nodes - 1),
        ["check", "--nodes", nodes - 1],
    )


def table_tasks(folder, scale, seed):
    cases = [
        ("guided", 20 * scale, 1000, {}),
        ("guided", 20, 10_000 * scale, {}),
        ("ldiffpc", 12, 1000 * scale, {"method": "ldiffpc"}),
        ("ldiffpc, permutation", 7, 1000 * scale, {"method": "ldiffpc", "test": "permutation"}),
        ("idi, Gaussian", 7, 1000 * scale, {"method": "idi", "estimator": "gaussian"}),
        ("idi", 5, 1000 * scale, {"method": "idi"}),
    ]
    for task, variables, rows, options in cases:
        paths = write_tables(folder, "table", variables, rows, seed)
        flags = [word for name, value in options.items() for word in (f"--{name}", value)]
        yield (
            task,
            f"{variables} × {rows:,}",
            partial(ds.discover, *paths, **options),
            ["discover", *paths, *flags],
        )
    paths, size = write_tables(folder, "table", 20 * scale, 1000, seed), f"{20 * scale} × 1,000"
    yield "stability", size, partial(ds.stability, *paths), ["discover", *paths, "--stability", 50]
    graph = ds.discover(*paths)
    for extension in ("json", "graphml", "svg", "png", "html"):
        path = folder / f"result.{extension}"
        yield f"save {extension}", size, partial(graph.save, path), ["discover", *paths, "-o", path]
    yield "compare, ranking", size, lambda: (graph.compare(*graph.variables[:2]), graph.ranking), None
    yield (
        "load, score, print",
        size,
        lambda: (ds.score(ds.load(folder / "result.json"), graph), repr(graph)),
        None,
    )


def survey_tasks(folder, scale, seed):
    model, screen = ds.Model.random(20, degree=3, seed=seed), folder / f"screen{scale}"
    screen.mkdir()
    for k in range(5 * scale + 1):
        model.sample(200, seed=seed + k)[k % 2].to_csv(screen / f"{k}.csv", index=False)
    command = ["survey", screen, "--baseline", 0]
    yield "survey", f"{5 * scale} of 20 × 200", partial(ds.survey, screen, baseline="0"), command


def run(options):
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), {}
        for scale in (1, 10)[: 2 - options.quick]:
            tasks = (
                task
                for group in (table_tasks, survey_tasks, model_tasks, exhaustive_tasks)
                for task in group(folder, scale, options.seed)
            )
            for index, (task, size, call, command) in enumerate(tasks):
                in_python = timed(call, repeats=2)[0]
                as_command = "" if command is None else seconds_of("-m", "diffsep", *command)
                rows.setdefault(index, [task]).extend([size, f"{1000 * in_python:,.1f}", as_command])
        headers = ["task", *["size", "Python (ms)", "command (s)"] * (2 - options.quick)]
        print_table("Functions and commands, warm", headers, rows.values())

        small = ["-m", "diffsep", "discover", *write_tables(folder, "small", 5, 500, options.seed)]
        commands = {
            "discover": small,
            "discover --method ldiffpc": [*small, "--method", "ldiffpc"],
            "discover --method idi": [*small, "--method", "idi"],
            "check --nodes 3": ["-m", "diffsep", "check", "--nodes", 3],
            "explain": ["-m", "diffsep", "explain", "witness-a", "X", "Y"],
            "--help": ["-m", "diffsep", "--help"],
        }
        imports, rows = seconds_of("-c", LIBRARIES, repeats=7), []
        for index, (task, command) in enumerate(commands.items()):
            warm = seconds_of(*command, repeats=7)
            cold = seconds_of(*command, repeats=1, NUMBA_CACHE_DIR=str(folder / f"cache{index}"))
            rows.append([task, cold, warm, warm / imports])
        title = f"Start-up, beside {imports:.2f} s for `{LIBRARIES}`"
        print_table(title, ["command", "first run (s)", "warm (s)", "warm / imports"], rows)


if __name__ == "__main__":
    run(parse_options())
