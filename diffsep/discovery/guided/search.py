"""The search for the causal order that both environments share."""

import math
from collections.abc import Sequence

import numpy as np

from diffsep.discovery.guided import kernels
from diffsep.discovery.guided.kernels import Integers, Order, Score, Store
from diffsep.tables.samples import Floats

_MOVES_PER_CALL = 200
_WORK_PER_CALL = 20_000
_MOST_SLOTS, _CODES_PER_SLOT = 2**20, 24
ROUNDS = 6
STALE = 1


class OrderSearch:
    def __init__(self, score: Score, start: Sequence[int], seed: int) -> None:
        size = len(start)
        self.pull = np.zeros((size, size), dtype=np.int8)
        self._score, self._rng = score, np.random.default_rng(seed)
        self._order = Order(
            sequence=np.array(start, dtype=np.int64),
            position=np.argsort(start).astype(np.int64),
            families=np.full(size, kernels.NO_FAMILY, dtype=np.int64),
            pull=self.pull,
            pending=np.ones(size, dtype=np.bool_),
            passed=np.empty((size, 2), dtype=np.int64),
            saved=np.empty((2, size), dtype=np.int64),
        )
        self._store = _empty_store(score)
        self._adopt(self._store)

    @property
    def cost(self) -> float:
        return float(self._store.costs[self._order.families].sum())

    def edges(self) -> Integers:
        """A row (parent, child, state) for each edge."""
        slots = self._store.slots[self._order.families]
        starts, counts = slots[:, kernels.START], slots[:, kernels.STEPS] - slots[:, kernels.START]
        children = np.repeat(np.arange(len(slots)), counts)
        codes = self._store.codes[np.arange(len(children)) + (starts + counts - counts.cumsum())[children]]
        return np.column_stack([codes >> kernels.STATE_BITS, children, codes & kernels.STATE_MASK])

    def improve(self) -> None:
        self._descend()
        stale = 0
        for _ in range(ROUNDS):
            before = self.cost
            self._challenge(self._rng.permutation(_trials(self.edges())))
            self._descend()
            stale = stale + 1 if self.cost > before - 1 else 0
            if stale == STALE:
                break

    def margins(self, arrows: Integers) -> Floats:
        margins: Floats = np.fmin(*self._challenge(_trials(arrows)).reshape(2, -1))
        return margins

    def _descend(self) -> None:
        self._order.pending[:] = True
        for _ in range(len(self._order.pending)):
            first = int(self._order.pending.argmax())
            self._challenge(np.full((1, 3), first, dtype=np.int64))
            if not self._order.pending.any():
                break

    def _challenge(self, trials: Integers) -> Floats:
        margins = np.full(len(trials), np.nan)
        batch = max(1, _WORK_PER_CALL // len(self._order.sequence) // 10)
        for start in range(0, len(trials), batch):
            slots, codes = self._store.used
            if 2 * slots > len(self._store.slots) or 2 * codes > len(self._store.codes):
                old, self._store = self._store, _empty_store(self._score)
                self._adopt(old)
            part = slice(start, start + batch)
            kernels.challenge(
                self._score, self._store, self._order, trials[part], _MOVES_PER_CALL, margins[part]
            )
        return margins

    def _adopt(self, old: Store) -> None:
        kernels.adopt(self._score, self._store, self._order, old, self._order.sequence)


def _trials(arrows: Integers) -> Integers:
    return np.ascontiguousarray(np.concatenate([arrows[:, [0, 1, 0]], arrows[:, [0, 1, 1]]]))


def _empty_store(score: Score) -> Store:
    size, terms = score.scatter.shape[1], 2 * score.most_parents + 1
    slots = min(_MOST_SLOTS, 2 ** math.ceil(math.log2(64 * size * size)))
    costs = np.empty(slots)
    costs[kernels.NO_FAMILY] = math.inf
    return Store(
        slots=np.zeros((slots, 4), dtype=np.int64),
        costs=costs,
        codes=np.empty(slots * _CODES_PER_SLOT, dtype=np.int32),
        gains=np.empty(slots * _CODES_PER_SLOT, dtype=np.float32),
        used=np.zeros(2, dtype=np.int64),
        hashes=np.random.default_rng(0).integers(2**63, size=size << kernels.STATE_BITS),
        terms=np.empty((terms, 2), dtype=np.int64),
        swept=np.empty((terms, terms)),
        loadings=np.empty((2, terms, size)),
        residuals=np.empty((6, size)),
    )
