"""Public tables, and the guided method on the light tunnel."""

import pandas as pd

import diffsep as ds
from benchmarks.harness import parse_options, print_table
from benchmarks.problems import skeleton_f1

COLOURS = ["red", "green", "blue"]
CORE = [*COLOURS, "current", "ir_1", "ir_2", "ir_3"]
PHYSICAL = [*CORE, "vis_1", "vis_2", "vis_3", "pol_1", "pol_2", "angle_1", "angle_2"]
PHYSICAL += [f"l_{sensor}{lamp}" for sensor in "123" for lamp in "12"]


def run(options):
    light_tunnel(options.data / "light_tunnel")


def real_tables(folder):
    reference = pd.read_csv(folder / "light_tunnel/uniform_reference.csv")
    yield "light tunnel", reference
    yield "light tunnel, core", reference[CORE]
    yield "light tunnel, physical", reference[PHYSICAL]
    for path in sorted(folder.glob("wine/*.csv")):
        yield path.stem, pd.read_csv(path, sep=";")
    for path in sorted(folder.glob("sachs/*.xls")):
        yield f"Sachs {path.stem}", pd.read_excel(path, engine="calamine")
    for path in sorted(folder.glob("ovarian/*.csv")):
        yield path.stem, pd.read_csv(path, index_col=0)
    for path in sorted(folder.glob("tcell/*.csv")):
        yield path.stem, pd.read_csv(path, index_col=0).T
    yield "penguins", pd.read_csv(folder / "penguins/penguins.csv")
    yield "Perturb-seq", pd.read_csv(folder / "dixit/control.csv")
    yield "Tennessee Eastman", pd.read_csv(folder / "tennessee/d00_te.csv")
    yield "Sock-shop", pd.read_csv(folder / "sockshop/carts-cpu/normal.csv")


def wide_tables(folder):
    """Those of hundreds of columns."""
    import anndata

    path = next(folder.glob("petshop/*/noissue/metrics.csv"))
    yield "PetShop", pd.read_csv(path, header=[0, 1, 2], index_col=0)
    yield "PBMC", anndata.read_h5ad(folder / "pbmc/10x_pbmc68k_reduced.h5ad").to_df()


def halves(table, rng):
    """A random half of the rows and the rest, each in its order."""
    chosen = rng.permutation(len(table)) < len(table) // 2
    return table[chosen], table[~chosen]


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
