"""The guided method on public data: random halvings, in which nothing changed, and the light tunnel."""

import numpy as np
import pandas as pd

import diffsep as ds
from benchmarks.harness import parse_options, print_table
from benchmarks.problems import skeleton_f1

COLOURS = ["red", "green", "blue"]
CORE = [*COLOURS, "current", "ir_1", "ir_2", "ir_3"]
PHYSICAL = [*CORE, "vis_1", "vis_2", "vis_3", "pol_1", "pol_2", "angle_1", "angle_2"]
PHYSICAL += [f"l_{sensor}{lamp}" for sensor in "123" for lamp in "12"]


def run(options):
    halvings(options)
    light_tunnel(options.data / "light_tunnel")


def real_tables(data, *, with_pbmc):
    reference = pd.read_csv(data / "light_tunnel/uniform_reference.csv")
    yield "light tunnel, core", reference[CORE]
    yield "light tunnel, physical", reference[PHYSICAL]
    for path in sorted(data.glob("wine/*.csv")):
        yield path.stem, pd.read_csv(path, sep=";")
    for path in sorted(data.glob("sachs/*.xls")):
        yield f"Sachs {path.stem}", pd.read_excel(path, engine="calamine")
    for path in sorted(data.glob("ovarian/*.csv")):
        yield path.stem, pd.read_csv(path, index_col=0)
    for path in sorted(data.glob("tcell/*.csv")):
        yield path.stem, pd.read_csv(path, index_col=0).T
    yield "penguins", pd.read_csv(data / "penguins/penguins.csv")
    if with_pbmc:
        import anndata

        yield "PBMC", anndata.read_h5ad(data / "pbmc/10x_pbmc68k_reduced.h5ad").to_df()


def halvings(options):
    rows = []
    for name, table in real_tables(options.data, with_pbmc=not options.quick):
        runs = 10 if options.quick or table.shape[1] > 100 else 100
        alarms = 0
        for seed in range(options.seed, options.seed + runs):
            shuffled = table.iloc[np.random.default_rng(seed).permutation(len(table))]
            alarms += bool(ds.guided(shuffled[::2], shuffled[1::2]).evidence)
        rows.append([name, *table.shape, runs, f"{alarms / runs:.0%}"])
    print_table("Random halvings", ["table", "rows", "columns", "halvings", "with any edge"], rows)


def light_tunnel(folder):
    reference, rows = pd.read_csv(folder / "uniform_reference.csv"), []
    for path in sorted(set(folder.glob("uniform_*.csv")) - {folder / "uniform_reference.csv"}):
        experiment, table = path.stem.removeprefix("uniform_"), pd.read_csv(path)
        manipulated = experiment.removeprefix("t_").rpartition("_")[0]
        truth = {(colour, manipulated) for colour in COLOURS if manipulated.startswith("ir")}
        core, published = (method(reference[CORE], table[CORE]) for method in (ds.guided, ds.ldiffpc))
        wide = ds.guided(reference[PHYSICAL], table[PHYSICAL])
        lit = {(colour, manipulated) for colour in COLOURS if manipulated.startswith("vis")}
        scores = [
            skeleton_f1([*graph.directed, *graph.undirected], true)
            for graph, true in ((core, truth), (published, truth), (wide, truth | lit))
        ]
        rows.append([experiment, *scores, f"{len(wide.directed & (truth | lit))} of {len(truth | lit)}"])
    headers = ["experiment", "F1, 7 columns", "LDiffPC's", "F1, 20 columns", "true arrows, 20 columns"]
    print_table("Light tunnel", headers, rows)


if __name__ == "__main__":
    run(parse_options())
