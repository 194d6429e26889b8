"""Nearest-neighbour estimates of I(X;Y|Z) in the max-norm (Frenzel and Pompe, 2007; Runge, 2018).

A row's term is ψ(k) + ψ(n_z) - ψ(n_xz) - ψ(n_yz), each count being the rows, itself included, strictly
inside the distance to its k-th neighbour in the joint space. Rows of different categories are infinitely far
apart, which gives the estimate for mixed columns.

Coordinates are 16-bit whole numbers, sorted along one axis. A tile of consecutive rows is compared with the
same tile shifted by 1, 2, ... places, until that axis alone puts the shifted rows out of reach. These loops
have no branches and compile to vector instructions, which outrun a k-d tree at these sizes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from diffsep.arrays import Floats, Indices
from diffsep.compiled import kernel

Coordinates = NDArray[np.int16]

FAR = 2**15 - 1  # beyond every coordinate, and the most rows in one stratum
DIGAMMA: Floats = special.digamma(np.arange(FAR + 1, dtype=np.float64))
_TILE = 128
_ROWS_PER_CALL = 32 * _TILE
_SHIFTS_PER_CHECK = 8
# A tile's scratch space: its distances in each space, then each row's smallest joint distances, in order.
_Z, _XZ, _YZ, _JOINT, _NEAREST = range(0, 5 * _TILE, _TILE)


class Points(NamedTuple):
    """Rows sorted by stratum, then by the first of `z`, or by a numeric `x` if `z` is empty.

    Coordinates lie in [0, FAR). `z` has shape (dimensions, rows). Only rows of one stratum are neighbours.
    """

    x: Coordinates
    y: Coordinates
    z: Coordinates
    strata: Indices
    x_is_category: bool = False
    y_is_category: bool = False


def neighbour_terms(points: Points, k: int) -> Floats:
    """Each row's term; their mean is the estimate. In a cell of k rows or fewer, k is lowered to fit."""
    x, y, z, strata, x_is_category, y_is_category = points
    rows, sizes = len(x), np.bincount(strata)
    margin = int(sizes.max()) + _TILE + _SHIFTS_PER_CHECK
    axes = np.full((len(z) + 3, rows + 2 * margin), -1, np.int16)
    inside = axes[:, margin:-margin]
    inside[0], inside[1:-2], inside[-2], inside[-1] = strata & FAR, z, x, y
    steps = (FAR if x_is_category else 1), (FAR if y_is_category else 1)
    calls = [(first, min(first + _ROWS_PER_CALL, rows)) for first in range(0, rows, _ROWS_PER_CALL)]

    counts, radii = np.empty((4, rows), np.int16), np.empty(rows, np.int16)
    used, in_z, in_xz, in_yz = counts
    for call in calls:
        _find_radii(axes, *steps, margin, k, *call, radii, used)
    offsets = strata * (4 * FAR)
    lead = offsets + inside[1]
    starts, ends = _windows(lead, lead, radii)
    if len(z):
        for call in calls:
            _count_neighbours(axes, *steps, margin, starts, ends, radii, *call, counts[1:])
    else:
        in_z[:], in_xz[:] = sizes[strata], ends - starts
        starts, ends = _windows(np.sort(offsets + y), offsets + y, np.minimum(radii, FAR // steps[1]))
        in_yz[:] = ends - starts
    digammas = DIGAMMA.take(counts)
    terms: Floats = digammas[0] + digammas[1] - digammas[2] - digammas[3]
    return terms


def _windows(ordered: Indices, values: Indices, radii: Coordinates) -> tuple[Indices, Indices]:
    """The slice of `ordered` that lies strictly within each radius of each value."""
    bounds = np.concatenate([values - radii + 1, values + radii])
    places = np.zeros_like(bounds)
    _bisect(ordered, bounds, places)
    return places[: len(values)], places[len(values) :]


# The casts in the kernels keep the arithmetic in 16 bits, where numba would widen it to 64, and unsigned
# indices spare its check for negative ones. Either would stop the loops from being vectorised.


@kernel
def _bisect(ordered: Indices, values: Indices, places: Indices) -> None:
    """np.searchsorted, with all searches in step, so that none waits for a load or a branch."""
    span = len(ordered)
    while span > 1:
        half = span // 2
        for index in range(len(values)):
            places[index] += half * (ordered[np.uint64(places[index] + half)] < values[index])
        span -= half
    for index in range(len(values)):
        places[index] += ordered[np.uint64(places[index])] < values[index]


@kernel
def _find_radii(
    axes: Coordinates,
    x_step: int,
    y_step: int,
    margin: int,
    k: int,
    first: int,
    last: int,
    radii: Coordinates,
    used: Coordinates,
) -> None:
    """Each row's distance to its k-th neighbour, or to the last one that its cell has."""
    depth = (k + 3) // 4 * 4
    tile = np.empty(_NEAREST + depth * _TILE, np.int16)
    centres = np.empty((len(axes), _TILE), np.int16)
    kth = tile[_NEAREST + (k - 1) * _TILE :]
    for row in range(first, last, _TILE):
        for index in range(len(tile)):
            tile[index] = FAR
        for axis in range(len(axes)):
            for lane in range(_TILE):
                centres[axis, lane] = axes[axis, np.uint64(margin + row + lane)]
        lanes = min(_TILE, last - row)
        for lane in range(lanes, _TILE):
            kth[lane] = 0
        for sign in (-1, 1):
            shift = sign
            while shift % _SHIFTS_PER_CHECK or _within_reach(axes, margin + row + shift, centres, kth):
                if _may_be_nearer(axes, margin + row + shift, centres, kth):
                    _measure(axes, margin + row + shift, centres, x_step, y_step, tile)
                    _keep_nearest(tile, depth)
                shift += sign
        for lane in range(lanes):
            rank = k
            while rank > 1 and tile[_NEAREST + (rank - 1) * _TILE + lane] == FAR:
                rank -= 1
            used[row + lane], radii[row + lane] = rank, max(1, tile[_NEAREST + (rank - 1) * _TILE + lane])


@kernel
def _count_neighbours(
    axes: Coordinates,
    x_step: int,
    y_step: int,
    margin: int,
    starts: Indices,
    ends: Indices,
    radii: Coordinates,
    first: int,
    last: int,
    counts: Coordinates,
) -> None:
    """Each row's n_z, n_xz and n_yz, which all lie in its window of the sorted axis."""
    tile = np.empty(_NEAREST, np.int16)
    centres = np.empty((len(axes), _TILE), np.int16)
    totals = np.empty(_JOINT, np.int16)
    for row in range(first, last):
        for axis in range(len(axes)):
            centre = axes[axis, np.uint64(margin + row)]
            for lane in range(_TILE):
                centres[axis, lane] = centre
        radius = radii[row]
        for index in range(_JOINT):
            totals[index] = 0
        for start in range(starts[row], ends[row], _TILE):
            _measure(axes, margin + start, centres, x_step, y_step, tile)
            for index in range(_JOINT):
                totals[index] = np.int16(totals[index] + (tile[index] < radius))
        for space in range(3):
            total = np.int16(0)
            for lane in range(_TILE):
                total = np.int16(total + totals[np.uint64(space * _TILE + lane)])
            counts[space, row] = total


@kernel
def _within_reach(axes: Coordinates, start: int, centres: Coordinates, radii: Coordinates) -> bool:
    """Whether the sorted axis leaves any of the rows from `start` inside its lane's radius."""
    found = False
    for lane in range(_TILE):
        at = np.uint64(start + lane)
        found |= (axes[0, at] == centres[0, lane]) & (_gap(axes[1, at], centres[1, lane]) < radii[lane])
    return found


@kernel
def _may_be_nearer(axes: Coordinates, start: int, centres: Coordinates, radii: Coordinates) -> bool:
    """A quick look at three axes, which rules out most shifts."""
    x, y = len(axes) - 2, len(axes) - 1
    found = False
    for lane in range(_TILE):
        at = np.uint64(start + lane)
        gap = max(_gap(axes[x, at], centres[x, lane]), _gap(axes[y, at], centres[y, lane]))
        found |= max(gap, _gap(axes[1, at], centres[1, lane])) < radii[lane]
    return found


@kernel
def _measure(
    axes: Coordinates, start: int, centres: Coordinates, x_step: int, y_step: int, tile: Coordinates
) -> None:
    """Each lane's distances from its centre to one of the rows from `start`. A step is the least gap."""
    x, y = len(axes) - 2, len(axes) - 1
    for lane in range(_TILE):
        tile[_Z + lane] = (
            np.int16(0) if axes[0, np.uint64(start + lane)] == centres[0, lane] else np.int16(FAR)
        )
    for axis in range(1, x):
        for lane in range(_TILE):
            gap = _gap(axes[axis, np.uint64(start + lane)], centres[axis, lane])
            tile[_Z + lane] = max(tile[_Z + lane], gap)
    for lane in range(_TILE):
        at = np.uint64(start + lane)
        to_x, to_y = _gap(axes[x, at], centres[x, lane]), _gap(axes[y, at], centres[y, lane])
        to_xz = max(tile[_Z + lane], to_x, np.int16(x_step) if to_x else to_x)
        to_yz = max(tile[_Z + lane], to_y, np.int16(y_step) if to_y else to_y)
        tile[_XZ + lane], tile[_YZ + lane], tile[_JOINT + lane] = to_xz, to_yz, max(to_xz, to_yz)


@kernel
def _gap(first: np.int16, second: np.int16) -> np.int16:
    gap = np.int16(first - second)
    return max(gap, np.int16(-gap))


@kernel
def _keep_nearest(tile: Coordinates, depth: int) -> None:
    """Insert each lane's joint distance among its smallest, four places at a time."""
    for level in range(0, depth, 4):
        kept = tile[_NEAREST + level * _TILE :]
        for lane in range(_TILE):
            carried = tile[_JOINT + lane]
            for place in range(4):
                at = place * _TILE + lane
                kept[at], carried = min(kept[at], carried), max(kept[at], carried)
            tile[_JOINT + lane] = carried
