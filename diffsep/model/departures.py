"""Random departures from the textbook model: hidden causes, shifted intercepts, gains and sensor noise."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from diffsep.errors import OptionError, require_choice, require_whole
from diffsep.model.parts import ONES, Edge, Kind, Node, Parts, check_size

HIDDEN_CHANGES = ("variance", "effect")


def with_hidden_causes(parts: Parts, sizes: Sequence[int], change: str | None, seed: int) -> Parts:
    """Add a latent source for each size, with that many children. A changed variance grows fourfold."""
    if change is not None:
        require_choice("hidden change", change, HIDDEN_CHANGES)
        if not sizes:
            raise OptionError("hidden_change needs hidden causes, such as hidden=[2, 3].")
    nodes, edges = list(parts[0]), list(parts[1])
    rng, names = random.Random(f"hidden {seed}"), [node.name for node in parts[0]]
    for index, size in enumerate(sizes):
        children = _chosen(rng, names, size, "The number of a hidden cause's children", least=2)
        check_size(len(nodes) + 1, len(edges) + size)
        variances = (Fraction(1), Fraction(4)) if change == "variance" else ONES
        nodes.append(Node(f"U{index}", True, change == "variance", variances, parts[0][0].law))
        edges += [
            Edge(f"U{index}", child, Kind.CHANGED if change == "effect" and not place else Kind.SAME)
            for place, child in enumerate(children)
        ]
    return nodes, edges


def with_settings(
    parts: Parts,
    variances: Callable[[], Mapping[str, float]],
    shifts: int,
    gains: int,
    sensors: int,
    sensor_changes: int,
    seed: int,
) -> Parts:
    """Give some observed nodes each setting. Sensor noise is sized by the `variances` in environment 1."""
    rng, nodes = random.Random(f"settings {seed}"), {node.name: node for node in parts[0]}
    names = [name for name, node in nodes.items() if not node.latent]
    causes = sorted({edge.source for edge in parts[1]}.intersection(names))
    spread = variances() if sensors or sensor_changes else {}

    def error(name: str, share: float) -> Fraction:
        return Fraction(f"{share**2 * spread[name]:.3g}")

    for name in _chosen(rng, names, shifts, "shifts"):
        shift = Fraction(rng.choice((-1, 1)) * rng.randint(50, 150), 100)
        nodes[name] = replace(nodes[name], intercept=(Fraction(0), shift))
    for name in _chosen(rng, causes, gains, "gains, which go on variables with children,"):
        factor = Fraction(rng.randint(15, 30), 10)
        gain = factor if rng.random() < 0.5 else Fraction(round(100 / factor), 100)
        nodes[name] = replace(nodes[name], gain=(Fraction(1), gain))
    for name in _chosen(rng, names, sensors, "sensors"):
        both = error(name, rng.uniform(0.2, 0.5))
        nodes[name] = replace(nodes[name], sensor=(both, both))
    for name in _chosen(rng, names, sensor_changes, "sensor_changes"):
        first = nodes[name].sensor[0]
        nodes[name] = replace(nodes[name], sensor=(first, first + error(name, 0.6)))
    return list(nodes.values()), parts[1]


def _chosen(rng: random.Random, names: Sequence[str], count: int, what: str, least: int = 0) -> list[str]:
    require_whole(what, count, least)
    if count > len(names):
        raise OptionError(f"{what} must be at most {len(names)}, not {count}.")
    return rng.sample(names, count)
