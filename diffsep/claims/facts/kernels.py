"""The compiled part of the census: listing structures, and comparing their algebra modulo a prime."""

import numpy as np
from numpy.typing import NDArray

from diffsep.arrays import Integers
from diffsep.compiled import kernel

PRIME = 2**61 - 1
BACKWARDS = 2**61  # added to the coefficient of an edge that points from the later node to the earlier
COEFFICIENT, SQUARED_CORRELATION, RESIDUAL_COVARIANCE, PRECISION, TOTAL_EFFECT = range(5)


@kernel
def unrank(start: int, unchanged: Integers, completions: Integers, digits: NDArray[np.uint8]) -> None:
    """Fill `digits` with the structures of rank `start` and up. See `Space._completions`."""
    for structure in range(digits.shape[1]):
        rank, budget = start + structure, completions.shape[1] - 1
        for slot in range(digits.shape[0]):
            digit = 0
            while True:
                if digit == unchanged[slot]:
                    budget -= 1
                if rank < completions[slot + 1, budget]:
                    break
                rank -= completions[slot + 1, budget]
                digit += 1
            digits[slot, structure] = digit


@kernel
def compare(
    digits: NDArray[np.uint8],
    residues: Integers,
    nodes: int,
    queries: Integers,
    measure: int,
    seen: Integers,
    values: Integers,
    equal: Integers,
) -> None:
    """Set bit s of `equal[query]` if the measure is the same in both environments of structure s.

    `residues[env, slot, digit]` is a parameter's value, and a query is (x, y, the bits of the set). Many
    structures share an environment, so `values[env, line]` keeps the measures for the parameters
    `seen[env, line]`, on a line that their hash picks.
    """
    slots, count = digits.shape
    lines = np.empty(2, np.int64)
    word = np.zeros(len(queries), np.int64)
    partial = np.empty((1 << nodes, nodes, nodes), np.int64)
    for structure in range(count):
        for env in range(2):
            key = 0
            for slot in range(slots):
                key = (key + residues[env, slot, digits[slot, structure]]) * 0x2545F4914F6CDD1D
            line = lines[env] = (key >> 40) & (seen.shape[1] - 1)
            stale = 0
            for slot in range(slots):
                parameter = residues[env, slot, digits[slot, structure]]
                stale |= seen[env, line, slot] ^ parameter
                seen[env, line, slot] = parameter
            if stale:
                _measures(seen[env, line], partial, queries, measure, values[env, line])
        first, second, bit = values[0, lines[0]], values[1, lines[1]], 1 << (structure & 63)
        for query in range(len(word)):
            word[query] |= bit if first[query] == second[query] else 0
        if structure & 63 == 63 or structure == count - 1:
            for query in range(len(word)):
                equal[query, structure >> 6] = word[query]
                word[query] = 0


@kernel
def _covariance(parameters: Integers, only_noise: int, covariance: Integers) -> None:
    """From the noise variances, followed by the coefficients of the pairs in lexicographic order.

    If `only_noise` is a node, its noise has variance 1 and the others have none.
    """
    nodes = len(covariance)
    betas, slot = np.zeros((nodes, nodes), np.int64), nodes
    for u in range(nodes):
        for v in range(u + 1, nodes):
            if parameters[slot] < BACKWARDS:
                betas[v, u] = parameters[slot]
            else:
                betas[u, v] = parameters[slot] - BACKWARDS
            slot += 1
    order, done, placed = np.empty(nodes, np.int64), 0, 0
    while placed < nodes:
        for v in range(nodes):
            is_ready = not done >> v & 1
            for u in range(nodes):
                is_ready = is_ready and (betas[v, u] == 0 or done >> u & 1 == 1)
            if is_ready:
                order[placed] = v
                noise = parameters[v] if only_noise == nodes else int(v == only_noise)
                for other in order[: placed + 1]:
                    total = noise if other == v else 0
                    for u in order[:placed]:
                        if betas[v, u]:
                            total = _reduced(total + _times(betas[v, u], covariance[u, other]))
                    covariance[v, other] = covariance[other, v] = total
                done, placed = done | 1 << v, placed + 1


@kernel
def _measures(
    parameters: Integers, partial: Integers, queries: Integers, measure: int, values: Integers
) -> None:
    """Condition on every set without dividing, and then invert all the denominators at the cost of one."""
    sets, nodes, _ = partial.shape
    if measure == TOTAL_EFFECT:
        for query in range(len(queries)):
            cause = queries[query, 1]
            if query == 0 or cause != queries[query - 1, 1]:
                _covariance(parameters, cause, partial[0])
            values[query] = partial[0, queries[query, 0], cause]
        return
    _covariance(parameters, nodes, partial[0])
    scale = np.ones(sets, np.int64)  # partial[given] is the residuals' covariance times scale[given]
    for last in range(nodes):
        for before in range(1 << last):
            given, pivot = before | 1 << last, partial[before, last, last]
            scale[given] = _times(scale[before], pivot)
            for x in range(nodes):
                for y in range(x + 1):
                    if not (given >> x | given >> y) & 1:
                        through = _times(partial[before, x, last], partial[before, y, last])
                        entry = _reduced(_times(partial[before, x, y], pivot) + PRIME - through)
                        partial[given, x, y] = partial[given, y, x] = entry

    if measure == PRECISION:  # up to its sign
        for query in range(len(queries)):
            x, y, given = queries[query, 0], queries[query, 1], queries[query, 2]
            above, below = scale[given], partial[given, x, x]
            if x != y:
                shared = partial[given, x, y]
                above = _times(above, shared)
                below = _reduced(_times(below, partial[given, y, y]) + PRIME - _times(shared, shared))
            values[query] = _times(above, _inverse(below))
        return

    inverse = np.empty((sets, nodes), np.int64)
    product = 1
    for given in range(sets):
        for x in range(nodes):
            if not given >> x & 1:
                inverse[given, x] = product
                product = _times(
                    product, scale[given] if measure == RESIDUAL_COVARIANCE else partial[given, x, x]
                )
    product = _inverse(product)
    for given in range(sets - 1, -1, -1):
        for x in range(nodes - 1, -1, -1):
            if not given >> x & 1:
                inverse[given, x] = _times(inverse[given, x], product)
                product = _times(
                    product, scale[given] if measure == RESIDUAL_COVARIANCE else partial[given, x, x]
                )

    for query in range(len(queries)):
        x, y, given = queries[query, 0], queries[query, 1], queries[query, 2]
        value = _times(partial[given, x, y], inverse[given, y])
        if measure == SQUARED_CORRELATION:
            value = _times(value, _times(partial[given, x, y], inverse[given, x]))
        values[query] = value


@kernel
def _inverse(value: int) -> int:
    """Fermat's: value^(PRIME - 2), whose exponent has every bit set but the second."""
    result = value
    for bit in range(1, 61):
        value = _times(value, value)
        if bit != 1:
            result = _times(result, value)
    return result


@kernel
def _times(a: int, b: int) -> int:
    """The product modulo PRIME, in halves of 31 bits so that nothing passes 2^63. 2^61 counts as 1."""
    a_high, a_low, b_high, b_low = a >> 31, a & 0x7FFFFFFF, b >> 31, b & 0x7FFFFFFF
    middle = a_high * b_low + a_low * b_high
    high = 2 * a_high * b_high + (middle >> 30) + ((middle & 0x3FFFFFFF) << 31)
    total = high + a_low * b_low
    return _reduced((total & PRIME) + (total >> 61))


@kernel
def _reduced(value: int) -> int:
    return value - PRIME if value >= PRIME else value
