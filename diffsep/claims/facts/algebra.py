"""Equality of coefficients, informations and residual covariances, for a whole batch of structures.

Symbols take the values of one fixed random point modulo the prime 2^61 - 1. "Different" is certain. A wrong
"equal" needs that point to be a root of a polynomial of degree below 700, which has probability under 4e-16.
"""

import functools
import random
from fractions import Fraction

import numpy as np

from diffsep.arrays import Integers
from diffsep.claims.facts import kernels
from diffsep.claims.facts.kernels import PRIME
from diffsep.claims.facts.space import Digits, Option, Space
from diffsep.model.parts import Node, Parameter

_CACHED_VALUES = 2**21  # for each environment
_PRODUCTS_PER_CALL = 2**25  # keeps one call of the kernel short


def equal_bits(space: Space, digits: Digits, measure: int) -> dict[tuple[int, int, int], int]:
    """For each (x, y, the bits of a set), the structures in which the measure is equal.

    A coefficient or a total effect is that of y on x. A residual covariance or a precision may have x = y.
    Positions count the observed nodes only.
    """
    queries = _queries(space.nodes, measure)
    shifted = np.column_stack([queries[:, :2] + space.hidden, queries[:, 2] << space.hidden])
    slots, count = digits.shape
    lines = 1 << min(count, _CACHED_VALUES // len(queries)).bit_length()
    seen = np.full((2, lines, slots), -1, np.int64)
    values = np.empty((2, lines, len(queries)), np.int64)
    step = 64 * max(1, _PRODUCTS_PER_CALL // (512 * max(len(queries), space.width**2 << space.width - 2)))
    blocks = []
    for start in range(0, count, step):
        block = np.ascontiguousarray(digits[:, start : start + step])
        blocks.append(np.empty((len(queries), (block.shape[1] + 63) // 64), np.int64))
        kernels.compare(block, _residues(space), space.width, shifted, measure, seen, values, blocks[-1])
    words = np.hstack(blocks).astype("<i8", copy=False)
    return {
        (x, y, given): int.from_bytes(row.tobytes(), "little")
        for (x, y, given), row in zip(queries.tolist(), words, strict=True)
    }


@functools.cache
def _queries(nodes: int, measure: int) -> Integers:
    diagonal = measure in (kernels.RESIDUAL_COVARIANCE, kernels.PRECISION)
    pairs = [(x, y) for y in range(nodes) for x in range(nodes) if diagonal or x != y]
    if measure == kernels.TOTAL_EFFECT:
        queries = [(x, y, 0) for x, y in pairs]
    elif measure == kernels.PRECISION:
        queries = [(x, y, (1 << nodes) - 1 & ~(1 << x | 1 << y)) for x, y in pairs]
    else:
        queries = [(x, y, z) for z in range(1 << nodes) for x, y in pairs if not (z >> x | z >> y) & 1]
    return np.array(queries, np.int64)


@functools.lru_cache(16)
def _residues(space: Space) -> Integers:
    residues = np.zeros((2, len(space.slots), max(map(len, space.slots))), np.int64)
    for env in (1, 2):
        for slot, options in enumerate(space.slots):
            residues[env - 1, slot, : len(options)] = [_residue(space, option, env) for option in options]
    return residues


def _residue(space: Space, option: Option, env: int) -> int:
    if isinstance(option, Node):
        return _value(option.noise(env))
    for edge in option:
        if edge.is_in(env):
            is_backwards = space.position[edge.source] > space.position[edge.target]
            return _value(edge.coefficient(env)) + kernels.BACKWARDS * is_backwards
    return 0


def _value(parameter: Parameter) -> int:
    if isinstance(parameter, Fraction):
        return parameter.numerator * pow(parameter.denominator, -1, PRIME) % PRIME
    # Generically it is no loss to let an edge's symbol in environment 1 be the shared one.
    return random.Random(f"{parameter.source} {parameter.target} {parameter.env == 2}").randrange(1, PRIME)
