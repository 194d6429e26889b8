"""The search for the causal order that both environments share.

Variables are moved one at a time to their best position, as in BOSS. To leave local optima, each edge is then
challenged: the pair is forced the other way round, the variables nearby settle, and the result is kept if it
is no worse. The same challenge measures how sure an arrow is.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from diffsep.arrays import Floats, Integers
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order import kernels
from diffsep.discovery.guided.order.kernels import Order, Score, Store, Watch
from diffsep.progress import progress

# In the kernels' units of work. A call is short enough for Ctrl-C; only dense relations use up the budget.
_WORK_PER_CALL = 10**9
_PAIRS_PER_CALL = 10_000
# A store starts small, since touching fresh memory is slow, and is replaced by a larger one when half full.
_FEWEST_SLOTS, _MOST_SLOTS = 2**13, 2**20
_SLOTS_PER_PAIR, _GROWTH, _CODES_PER_SLOT = 16, 4, 24


class OrderSearch:
    """An order and its families, to be improved from `start`. Variables are given by position.

    Set `precedence[a, b] = -precedence[b, a]` above 1 to hold a before b.
    `ran_out` says that the budget was spent. Searching `briefly`, that is what a sparse system needs.
    """

    def __init__(self, score: Score, start: Sequence[int], seed: int, *, briefly: bool = False) -> None:
        self.precedence = np.zeros((len(start), len(start)), dtype=np.int8)
        self.ran_out = False
        self._score, self._rng = score, np.random.default_rng(seed)
        self._budget = self._work_left = GUIDED.explain.budget + GUIDED.explain.budget_per_variable * len(
            start
        )
        if briefly:
            self._budget = self._work_left = min(
                self._budget, GUIDED.explain.brief_budget * (len(start) + 100) ** 2
            )
        self._order, self._watch = _first_order(start, self.precedence), _watching([])
        self._store = _empty_store(score, max(_FEWEST_SLOTS, _SLOTS_PER_PAIR * len(start) ** 2))
        self._find_families()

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
        """Climb from the present order. Where that is cheap, also from random ones, and keep the best."""
        self._work_left = self._budget
        self._climb()
        for _ in range(GUIDED.explain.variables_in_restarts // len(self.precedence)):
            order, store, to_beat = (
                self._order,
                self._store,
                (self._violations(), self.cost - GUIDED.explain.least_gain),
            )
            self._order = _first_order(self._shuffled(), self.precedence)
            self._find_families()
            self._climb()
            if (self._violations(), self.cost) >= to_beat:
                self._order, self._store = order, store

    def margins(self, arrows: Integers) -> Floats:
        """For each (a, b), the rise in cost with b before a. It is zero or NaN where that stayed unknown."""
        self._work_left = self._budget // 2
        margins: Floats = self._challenge(_trials(arrows), "Orienting edges").reshape(-1, 2)
        return np.fmin(margins[:, 0], margins[:, 1])

    def rivals(self, changes: Integers) -> Watch:
        """For each changed edge, the best order without it that turning one edge nearby leads to."""
        self._work_left, edges = self._budget // 2, self.edges()
        watch = self._watch = _watching(changes)
        is_near = np.isin(edges[:, :2], watch.edges).any(axis=1)
        self._challenge(_trials(edges[is_near]), "Trying other orders")
        self._watch = _watching([])
        return watch

    def _shuffled(self) -> Integers:
        first = self._score.exogenous
        return np.concatenate([np.arange(first), first + self._rng.permutation(len(self.precedence) - first)])

    def _violations(self) -> int:
        """The total weight of the constraints that the order goes against."""
        position = self._order.position
        return int(self.precedence.sum(where=(position[:, None] > position) & (self.precedence > 0)))

    def _climb(self) -> None:
        """Challenge every edge, and again those whose families have changed, until a round gains nothing."""
        self._descend()
        challenged = np.full(len(self.precedence), np.nan)  # each variable's cost at its last challenge
        for _ in range(GUIDED.explain.most_rounds):
            before, edges, costs = self.cost, self.edges(), self._store.costs[self._order.families]
            is_new, challenged = costs != challenged, costs
            edges = edges[is_new[edges[:, :2]].any(axis=1)]
            # Moving the head is nearly always enough. Changed edges matter most, and get both ways.
            is_shared = edges[:, 2] == kernels.SHARED
            trials = np.vstack([_trials(edges[is_shared])[1::2], _trials(edges[~is_shared])])
            self._challenge(self._rng.permutation(trials), "Improving the order")
            if self.cost > before - GUIDED.explain.least_gain:
                break
            self._descend()

    def _descend(self) -> None:
        pending, first = self._order.pending, 0
        pending[:] = True
        with progress("Learning the order", len(pending)) as advance:
            while left := int(pending.sum()):
                if not self._call(np.full((1, 3), first, dtype=np.int64), np.empty(1)):
                    pending[:] = False
                elif pending.any():
                    first = int(self._rng.choice(np.flatnonzero(pending)))
                    advance(left - int(pending.sum()))

    def _challenge(self, trials: Integers, description: str) -> Floats:
        margins, done = np.full(len(trials), np.nan), 0
        with progress(description, len(trials)) as advance:
            while done < len(trials) and (count := self._call(trials[done:], margins[done:])):
                done += count
                advance(count)
        margins[done:] = 0
        return margins

    def _call(self, trials: Integers, margins: Floats) -> int:
        """Run some of the trials and return their number, which is zero once the budget is spent."""
        if self._work_left <= 0:
            self.ran_out = True
            return 0
        self._make_room()
        done = kernels.challenge(
            self._score, self._store, self._order, trials, _WORK_PER_CALL, margins, self._watch
        )
        self._work_left -= int(self._store.used[kernels.WORK])
        self._store.used[kernels.WORK] = 0
        return done

    def _find_families(self) -> None:
        for variables in self._in_batches(self._order.sequence):
            self._make_room()
            kernels.adopt(self._score, self._store, self._order, self._store, variables)

    def _make_room(self) -> None:
        """Once the store is half full, keep only the families in use."""
        old = self._store
        if 2 * old.used[kernels.SLOTS] > len(old.slots) or 2 * old.used[kernels.CODES] > len(old.codes):
            self._store = _empty_store(self._score, _GROWTH * len(old.slots))
            for variables in self._in_batches(np.flatnonzero(self._order.families != kernels.NO_FAMILY)):
                kernels.adopt(self._score, self._store, self._order, old, variables)

    def _in_batches(self, variables: Integers) -> list[Integers]:
        size = math.ceil(_PAIRS_PER_CALL / len(self.precedence))
        return [variables[start : start + size] for start in range(0, len(variables), size)]


def _first_order(sequence: ArrayLike, precedence: NDArray[np.int8]) -> Order:
    size = len(precedence)
    return Order(
        sequence=np.array(sequence, dtype=np.int64),
        position=np.argsort(sequence).astype(np.int64),
        families=np.full(size, kernels.NO_FAMILY, dtype=np.int64),
        precedence=precedence,
        pending=np.ones(size, dtype=np.bool_),
        passed=np.empty((size, 2), dtype=np.int64),
        saved=np.empty((2, size), dtype=np.int64),
    )


def _watching(edges: ArrayLike) -> Watch:
    pairs = np.array(edges, dtype=np.int64).reshape(-1, 2)
    return Watch(pairs, np.full(len(pairs), np.inf), np.zeros_like(pairs))


def _trials(arrows: Integers) -> Integers:
    """Two ways to turn each arrow: by moving its tail, and by moving its head."""
    return np.ascontiguousarray(arrows[:, [0, 1, 0, 0, 1, 1]]).reshape(-1, 3)


def _empty_store(score: Score, wanted: int) -> Store:
    size, terms = score.scatter.shape[1], 2 * score.most_parents + 1
    slots = min(_MOST_SLOTS, 2 ** math.ceil(math.log2(wanted)))
    codes = max(slots * _CODES_PER_SLOT, 4 * size * size)  # the families in use can take size² codes
    costs = np.empty(slots)
    costs[kernels.NO_FAMILY] = math.inf
    return Store(
        slots=np.zeros((slots, 4), dtype=np.int64),
        costs=costs,
        codes=np.empty(codes, dtype=np.int32),
        gains=np.empty(codes, dtype=np.float32),
        used=np.zeros(3, dtype=np.int64),
        hashes=np.random.default_rng(0).integers(2**63, size=size << kernels.STATE_BITS),
        terms=np.empty((terms, 2), dtype=np.int64),
        term_of=np.empty(size, dtype=np.int64),
        swept=np.empty((terms, terms)),
        loadings=np.empty((2, terms, size)),
        residuals=np.empty((5, size)),
    )
