"""Sets of structures as Python integers: bit s stands for structure s of a batch.

One `&` then answers a question for some 100,000 structures at once.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

Bits = int


def from_flags(flags: NDArray[np.bool_]) -> Bits:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def to_flags(bits: Bits, count: int) -> NDArray[np.bool_]:
    packed = np.frombuffer(bits.to_bytes((count + 7) // 8, "little"), np.uint8)
    return np.unpackbits(packed, count=count, bitorder="little").view(np.bool_)


def union(sets: Iterable[Bits]) -> Bits:
    return reduce(or_, sets, 0)


def mapped(
    function: Callable[[tuple[bool, ...]], Sequence[bool]], inputs: Sequence[Bits], count: int
) -> list[Bits]:
    """Apply a function from flags to flags to every structure, calling it once for each distinct input."""
    flags = np.array([to_flags(bits, count) for bits in inputs])
    group = np.zeros(count, np.int64)
    for start in range(0, len(flags), 32):
        for row in flags[start : start + 32]:
            group += group + row
        narrow = group.astype(np.min_scalar_type(group.max()))  # short keys sort far faster
        _, first, group = np.unique(narrow, return_index=True, return_inverse=True)
    outputs = np.array([function(tuple(column)) for column in flags[:, first].T.tolist()], np.bool_)
    return [from_flags(output.take(group)) for output in outputs.T]
