"""Links between boxes that are placed already: each is the least bent arc that passes behind no other box.

Graphviz's own routing takes ten times as long as its placing. Here a link tries a fixed set of cubic curves
against a coarse map of the boxes. Points are complex numbers, x + yj.
"""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

_CELL = 2.0  # of the map, in points
_MOST_CELLS = 3000  # along one side
_CLEARANCE = 3 + 3j
_SAMPLES = np.linspace(0, 1, 97)
# How far each inner control point lies to the left of the straight line, in points, the least bent first.
_BENDS = np.array(
    sorted(
        product((0, 15, -15, 30, -30, 45, -45, 65, -65, 90, -90), repeat=2),
        key=lambda bend: abs(bend[0]) + abs(bend[1]) + abs(bend[0] - bend[1]) / 2,
    )
)
# In points of bend. A link in a crowd hits some box however it bends, and then stays near its line.
_COST_OF_HITTING, _COST_PER_HIT = 200, 10


class Arcs:
    """Routes links among these boxes, which do not overlap."""

    def __init__(self, centres: Mapping[str, complex], sizes: Mapping[str, complex], room: complex) -> None:
        self._centres, self._sizes = centres, sizes
        self._numbers = {name: number for number, name in enumerate(centres, 1)}
        self._cell = max(_CELL, max(room.real, room.imag) / _MOST_CELLS)
        self._map = np.zeros((int(room.real / self._cell) + 1, int(room.imag / self._cell) + 1), np.int16)
        for name, centre in centres.items():
            half = sizes[name] / 2 + _CLEARANCE
            (left, right), (bottom, top) = self._cells(np.array([centre - half, centre + half]))
            self._map[left : right + 1, bottom : top + 1] = self._numbers[name]
        self._map[[0, -1]] = self._map[:, [0, -1]] = -1  # leaving the room is as bad as hitting a box

    def between(
        self, source: str, target: str, head: float, *, has_twin: bool
    ) -> tuple[list[complex], complex]:
        """Four control points from the source's rim to the base of an arrowhead, and the arrowhead's tip.

        Where a twin points the other way, both bend to their own left, and so part.
        """
        start, end = self._centres[source], self._centres[target]
        bends = _BENDS[(_BENDS > 0).all(axis=1)] if has_twin else _BENDS
        controls = np.tile(np.linspace(start, end, 4), (len(bends), 1))
        controls[:, 1:3] += bends * 1j * (end - start) / abs(end - start)
        best = 0
        if self._hits(controls[:1], source, target)[0]:
            hits = self._hits(controls, source, target)
            best = int(
                np.argmin(_COST_OF_HITTING * (hits > 0) + _COST_PER_HIT * hits + abs(bends).sum(axis=1))
            )
        curve = _along(controls[best], _SAMPLES)
        leaves = _first_past(self._distances(curve, source), 1)
        arrives = 1 - _first_past(self._distances(curve[::-1], target), 1)
        tip = complex(_along(controls[best], np.array([arrives]))[0])
        base = arrives - head / abs(np.gradient(curve, _SAMPLES)[int(arrives * (len(curve) - 1))])
        return _piece(controls[best], leaves, max(base, (leaves + arrives) / 2)), tip

    def _hits(self, controls: Any, source: str, target: str) -> Any:
        """How many of each curve's samples lie in other boxes."""
        met = self._map[self._cells(_along(controls, _SAMPLES))]
        return ((met != 0) & (met != self._numbers[source]) & (met != self._numbers[target])).sum(axis=1)

    def _cells(self, points: Any) -> tuple[Any, ...]:
        axes = zip((points.real, points.imag), self._map.shape, strict=True)
        return tuple((part / self._cell).clip(0, cells - 1).astype(np.intp) for part, cells in axes)

    def _distances(self, points: Any, name: str) -> Any:
        """From a box's centre, on a scale on which its rim is at 1."""
        gaps, size = points - self._centres[name], self._sizes[name]
        return 2 * np.maximum(abs(gaps.real) / size.real, abs(gaps.imag) / size.imag)


def _along(controls: Any, shares: Any) -> Any:
    rest = 1 - shares
    return controls @ np.array([rest**3, 3 * rest**2 * shares, 3 * rest * shares**2, shares**3])


def _first_past(values: Any, level: float) -> float:
    """The share of a curve at which its samples' values first pass a level."""
    after = max(1, int(np.argmax(values > level)))
    return float(np.interp(level, values[after - 1 : after + 1], _SAMPLES[after - 1 : after + 1]))


def _piece(controls: Any, start: float, end: float) -> list[complex]:
    """The control points of a stretch of the curve, by de Casteljau's construction."""
    piece = []
    for ends in range(4):
        points = controls
        for share in [start] * (3 - ends) + [end] * ends:
            points = points[:-1] + share * np.diff(points)
        piece.append(complex(points[0]))
    return piece
