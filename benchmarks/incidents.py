"""Where a fault began, on public data, beside BARO: two microservice shops, a light tunnel and a plant."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import diffsep as ds
from benchmarks.harness import parse_options, peer_python, print_table

# BARO is told where the incident starts. Its own preprocessing needs finite cells, so gaps get the median.
BARO = """
import json, sys, time, warnings
import pandas as pd
from baro.root_cause_analysis import robust_scorer
warnings.simplefilter("ignore")
for folder in sys.argv[1:]:
    first, second = (pd.read_csv(f"{folder}/{name}.csv") for name in ("first", "second"))
    both = pd.concat([first, second], ignore_index=True).select_dtypes("number")
    both = both.fillna(first.median(numeric_only=True)).dropna(axis=1)
    started = time.perf_counter()
    ranks = robust_scorer(both, anomalies=[len(first)])["ranks"]
    print(json.dumps([ranks, time.perf_counter() - started]))
"""
TENNESSEE = {
    "04": {"XMV10", "XMEAS9", "XMEAS21"},
    "06": {"XMEAS1", "XMV3"},
    "14": {"XMV10", "XMEAS9", "XMEAS21"},
}
FAULT_FREE_ROWS = 160


class Case(NamedTuple):
    """`causes` are the columns that count as a hit."""

    name: str
    first: pd.DataFrame
    second: pd.DataFrame
    causes: set[str]


def sock_shop(data):
    for folder in sorted((data / "sockshop").iterdir()):
        first, second = (pd.read_csv(folder / f"{name}.csv") for name in ("normal", "anomalous"))
        service = folder.name.split("-")[0]
        yield Case(folder.name, first, second, {name for name in first if name.split("_")[0] == service})


def pet_shop(data):
    def read(folder):
        return pd.read_csv(folder / "metrics.csv", header=[0, 1, 2], index_col=0)

    for scenario in sorted(path.parent for path in (data / "petshop").glob("*/noissue")):
        normal = read(scenario / "noissue")
        for path in sorted(scenario.glob("*/issue_*/target.json")):
            target = json.loads(path.read_text())
            key = (target["target"]["metric"], "Average")
            first, second = (table.xs(key, level=(1, 2), axis=1) for table in (normal, read(path.parent)))
            yield Case(
                str(path.parent.relative_to(scenario.parent)), first, second, {target["root_cause"]["node"]}
            )


def light_tunnel(data):
    reference = data / "light_tunnel/uniform_reference.csv"
    first = pd.read_csv(reference)
    for path in sorted(set(reference.parent.glob("uniform_*.csv")) - {reference}):
        experiment = path.stem.removeprefix("uniform_")
        yield Case(experiment, first, pd.read_csv(path), {experiment.removeprefix("t_").rpartition("_")[0]})


def tennessee(data):
    first = pd.read_csv(data / "tennessee/d00_te.csv")
    for fault, causes in TENNESSEE.items():
        yield Case(
            f"fault {fault}",
            first,
            pd.read_csv(data / f"tennessee/d{fault}_te.csv")[FAULT_FREE_ROWS:],
            causes,
        )


def ours(cases):
    for case in cases:
        started = time.perf_counter()
        ranks = [each.variable for each in ds.discover(case.first, case.second).mechanisms]
        yield ranks, time.perf_counter() - started


def baro(cases):
    python = peer_python("baro", ["fse-baro==0.2.2"])
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(k)) for k in range(len(cases))]
        for folder, case in zip(folders, cases, strict=True):
            folder.mkdir()
            case.first.to_csv(folder / "first.csv", index=False)
            case.second.to_csv(folder / "second.csv", index=False)
        done = subprocess.run([python, "-c", BARO, *folders], capture_output=True, text=True, check=True)
    return list(map(json.loads, done.stdout.splitlines()))


def summary(cases, answers):
    """The share of cases with a hit in the first place and in the first three, and the median time."""
    hits = np.array(
        [
            [not case.causes.isdisjoint(ranks[:top]) for top in (1, 3)]
            for case, (ranks, _) in zip(cases, answers, strict=True)
        ]
    )
    return [
        *(f"{share:.0%}" for share in hits.mean(axis=0)),
        float(np.median([seconds for _, seconds in answers])),
    ]


DATASETS = {
    "Sock-shop": sock_shop,
    "PetShop": pet_shop,
    "Light tunnel": light_tunnel,
    "Tennessee Eastman": tennessee,
}


def run(options):
    rows = []
    for title, load in DATASETS.items() if options.data else ():
        cases = list(load(options.data))[:: 3 if options.quick else 1]
        rows.append([title, len(cases), *summary(cases, list(ours(cases))), *summary(cases, baro(cases))])
    headers = ["data", "cases", "first", "top 3", "seconds", "BARO first", "BARO top 3", "BARO seconds"]
    print_table("The cause's rank", headers, rows)


if __name__ == "__main__":
    run(parse_options())
