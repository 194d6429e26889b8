"""The census beside the plain reference in tests/, and its memory as the scope grows."""

import json
import random

import diffsep as ds
from benchmarks.harness import measured, parse_options, print_table, timed
from diffsep.claims.facts.space import Space
from diffsep.claims.statements.catalog import CLAIMS
from diffsep.model.generation import KINDS_OF_CHANGE
from tests.claims import reference

SINGLE_EDGES = ("--nodes", 6, "--kinds", "changed", "--max-changes", 1)
WITH_NOISE = ("--nodes", 5, "--changed-noise", "--max-changes", 6)


def command(*arguments):
    """Wall seconds, peak megabytes of the main process, and the claims of one warm `diffsep check`."""
    seconds, megabytes, output = measured("-m", "diffsep", "check", "--json", *arguments)
    return seconds, megabytes, json.loads(output)["claims"]


def run(options):
    nodes = 4 if options.quick else 5
    ds.check("proposition-2", nodes=2)  # compiles
    space = Space(nodes, KINDS_OF_CHANGE)
    ranks = random.Random(options.seed).sample(range(space.size), 20 if options.quick else 300)
    sample = [space.model(space.between(rank, rank + 1)[:, 0]) for rank in ranks]
    plain_seconds, plain = timed(lambda: [reference.violated(model) for model in sample])
    public_seconds, public = timed(
        lambda: [{name for name in reference.IDS if not CLAIMS[name].holds_in(model)} for model in sample]
    )
    assert plain == public
    plain_rate = len(sample) / plain_seconds

    rows = []
    runs = {
        "The six propositions": (*reference.IDS[:6], "--nodes", nodes),
        "Those, diff-faithfulness and the criterion": (*reference.IDS, "--nodes", nodes),
        "The same on two processes": (*reference.IDS, "--nodes", nodes, "--jobs", 2),
        "Every claim": ("--nodes", nodes),
        "Every claim, default scope": (),
    }
    if not options.quick:
        runs["The criterion, one changed edge, 6 nodes"] = ("invariance-criterion", *SINGLE_EDGES)
        runs["Eight claims, changed noise, up to 6 changes"] = (*reference.IDS, *WITH_NOISE)
    rates = {}
    for title, arguments in runs.items():
        seconds, megabytes, claims = command(*arguments)
        structures = claims[0]["structures"]
        rates[title] = structures / seconds
        rows.append([title, f"{structures:,}", seconds, rates[title], round(megabytes)])
    headers = ["`diffsep check`", "Structures", "Seconds", "Structures a second", "Peak MB"]
    print_table("The census, start-up and witnesses included", headers, rows)

    compared = {
        "Plain reference": plain_rate,
        "Public functions, one model at a time": len(sample) / public_seconds,
        "Census": rates["Those, diff-faithfulness and the criterion"],
    }
    print_table(
        f"Eight claims on {nodes} nodes, one process",
        ["Method", "Structures a second", "Times the reference"],
        [[name, rate, rate / plain_rate] for name, rate in compared.items()],
    )


if __name__ == "__main__":
    run(parse_options())
