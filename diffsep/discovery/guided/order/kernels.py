"""The compiled core: the cost of a family, and the search over orders that sums such costs.

A family is a variable with its parents, each in a state. Its cost is -2 log likelihood in both environments,
plus penalties. It is fitted once, and stored with the steps (one parent added, dropped or put in another
state) that would lower its cost. So finding a variable's parents among its predecessors is a walk along
stored steps, from the parents that it had a moment ago.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from diffsep.arrays import Floats, Integers
from diffsep.compiled import Function, kernel_when

# A parent's state. The first four are bit sets of the environments in which one coefficient applies.
ABSENT, FIRST, SECOND, SHARED, CHANGED = range(5)
# A parent or a step is stored as the code `variable << STATE_BITS | state`.
STATE_BITS, STATE_MASK = 3, 7
# The columns of `Store.slots`. A family's parents are codes[START:STEPS], and its steps codes[STEPS:END].
KEY, START, STEPS, END = range(4)
# The entries of `Store.used`. Work is counted in rough multiplications, never by a clock, so runs repeat.
SLOTS, CODES, WORK = range(3)
_WORK_PER_POSITION = 50
# With no more variables, a first run is done sooner than the kernels would be compiled.
FEW_VARIABLES = 10
# Stands for any family that could not be stored. It has no parents and an infinite cost.
NO_FAMILY = 0
# Residual variance below this share of a variable's own is rounding error.
_FLOOR = 1e-12

# The helpers allocate nothing. Counting references to their many arrays would take most of the time.
_helper: Callable[[Function], Function] = register_jitable(_nrt=False, error_model="numpy")
# numba would compile a function once more for each constant that it is called with. This hides the constant.
_whole: Callable[[int], int] = np.int64  # type: ignore[assignment]


class Score(NamedTuple):
    """The data and the penalties. `scatter`, shape (2, p, p), is each covariance times its `degrees`."""

    scatter: Floats
    means: Floats
    degrees: Floats
    penalties: Floats  # by state
    factors: Floats  # by which each penalty multiplies a residual sum of squares
    noise_penalty: float  # for a noise variance that differs
    change_penalty: float  # for an intercept that does
    exogenous: int  # so many first variables stay first, and get no parents
    most_parents: int
    tolerance: float  # costs closer than this are equal
    reach: float  # a variable is moved no further once the cost has risen by this


class Store(NamedTuple):
    """A hash table of fitted families, each known by its slot, and room to fit another."""

    slots: Integers
    costs: Floats
    codes: NDArray[np.int32]
    gains: NDArray[np.float32]  # of the steps in `codes`
    used: Integers
    hashes: Integers  # by code
    terms: Integers  # (variable, environments) for each coefficient, then for the response
    term_of: Integers  # by variable: its first row in `terms`, or -1
    swept: Floats
    loadings: Floats
    residuals: Floats


class Order(NamedTuple):
    """A causal order with each variable's family.

    `precedence[a, b] = -precedence[b, a] > 0` asks for a before b, with that weight.
    """

    sequence: Integers
    position: Integers
    families: Integers
    precedence: NDArray[np.int8]
    pending: NDArray[np.bool_]  # variables that may have a better position
    passed: Integers  # by position: the families of the moving variable and of the one that it passes
    saved: Integers  # sequence and families before a challenge


class Watch(NamedTuple):
    """Changed edges (parent, child); for each, the least rise in cost of an order that does without it, and
    the trial that led there."""

    edges: Integers
    rises: Floats
    trials: Integers


def _is_large(score: Score, *_: object) -> bool:
    return len(score.scatter[0]) > FEW_VARIABLES


@_helper
def _fit(score: Score, store: Store, count: int, w1: float, w2: float) -> tuple[float, float]:
    """Weighted least squares on `count` terms. Returns each environment's residual sum of squares.

    Leaves the inverse Gram matrix in `swept`, and minus the coefficients in its row `count`.
    """
    terms, swept, scatter = store.terms, store.swept, score.scatter
    for i in range(count + 1):
        for j in range(count + 1):
            a, b, both = terms[i, 0], terms[j, 0], terms[i, 1] & terms[j, 1]
            swept[i, j] = w1 * (both & 1) * scatter[0, a, b] + w2 * (both >> 1) * scatter[1, a, b]
    for k in range(count):
        inverse = 1 / swept[k, k]
        swept[k, k] = 1.0
        for j in range(count + 1):
            swept[k, j] *= inverse
        for i in range(count + 1):
            if i != k:
                factor = swept[i, k]
                swept[i, k] = 0.0
                for j in range(count + 1):
                    swept[i, j] -= factor * swept[k, j]
    swept[count, count] = 1.0
    first = second = 0.0
    for i in range(count + 1):
        for j in range(count + 1):
            a, b, both = terms[i, 0], terms[j, 0], terms[i, 1] & terms[j, 1]
            first += (both & 1) * swept[count, i] * swept[count, j] * scatter[0, a, b]
            second += (both >> 1) * swept[count, i] * swept[count, j] * scatter[1, a, b]
    v = terms[count, 0]
    return max(first, _FLOOR * scatter[0, v, v]), max(second, _FLOOR * scatter[1, v, v])


@_helper
def _intercept_cost(score: Score, store: Store, count: int, variance: float, unit: float) -> float:
    """The misfit of a shared intercept, or the penalty for a changed one if that is less."""
    terms, swept, means = store.terms, store.swept, score.means
    gap = 0.0
    for i in range(count + 1):
        shift = (terms[i, 1] >> 1) * means[1, terms[i, 0]] - (terms[i, 1] & 1) * means[0, terms[i, 0]]
        gap += swept[count, i] * shift
        store.loadings[0, i, 0] = shift
    for i in range(count):
        for j in range(count):
            variance += unit * store.loadings[0, i, 0] * swept[i, j] * store.loadings[0, j, 0]
    return min(gap * gap / variance, score.change_penalty)


@_helper
def _project(score: Score, store: Store, count: int, w1: float, w2: float) -> None:
    """Regress every variable's part in each environment on the fitted terms.

    For each variable, `residuals` gets the two parts' sums of squares (rows 0 and 1), their products with the
    response (2 and 3), and their product with each other (4).
    """
    terms, swept, loadings, residuals = store.terms, store.swept, store.loadings, store.residuals
    size = score.scatter.shape[1]
    for j in range(size):
        residuals[4, j] = 0.0
    for env in range(2):
        scatter, weight = score.scatter[env], w2 if env else w1
        for j in range(size):
            residuals[env, j] = weight * scatter[j, j]
            residuals[2 + env, j] = weight * scatter[terms[count, 0], j]
        for i in range(count):
            for j in range(size):
                loadings[env, i, j] = 0.0
            for k in range(count):
                if terms[k, 1] >> env & 1:
                    factor, row = weight * swept[i, k], scatter[terms[k, 0]]
                    for j in range(size):
                        loadings[env, i, j] += factor * row[j]
            if terms[i, 1] >> env & 1:
                row, factor, other = scatter[terms[i, 0]], weight * swept[count, i], weight * env
                for j in range(size):
                    residuals[env, j] -= weight * row[j] * loadings[env, i, j]
                    residuals[2 + env, j] += factor * row[j]
                    residuals[4, j] -= other * row[j] * loadings[0, i, j]


@_helper
def _list_steps(
    score: Score, store: Store, family: int, count: int, total: float, w1: float, w2: float
) -> None:
    """Store each variable's best state, where it beats the present one. `total` is the weighted misfit."""
    slots, swept, residuals, factors = store.slots, store.swept, store.residuals, score.factors
    rows, size = score.degrees[0] + score.degrees[1], score.scatter.shape[1]
    for j in range(size):
        store.term_of[j] = -1
    for i in range(count - 1, -1, -1):
        store.term_of[store.terms[i, 0]] = i
    store.term_of[store.terms[count, 0]] = count
    has_room = slots[family, STEPS] - slots[family, START] < score.most_parents
    needed = total * (1 - 1 / min(factors[SHARED], factors[FIRST]))
    for j in range(size):
        i, state, without = store.term_of[j], ABSENT, total
        if i == count or (i < 0 and not has_room):
            continue
        g1, g2, g12 = residuals[0, j], residuals[1, j], residuals[4, j]
        r1, r2 = residuals[2, j], residuals[3, j]
        if i >= 0 and store.terms[i + 1, 0] == j:  # undo the two terms of a changed parent
            state, scale = CHANGED, 1 / (swept[i, i] * swept[i + 1, i + 1] - swept[i, i + 1] ** 2)
            g1, g2, g12 = scale * swept[i + 1, i + 1], scale * swept[i, i], -scale * swept[i, i + 1]
            b1, b2 = swept[i, count], swept[i + 1, count]
            r1, r2 = g1 * b1 + g12 * b2, g12 * b1 + g2 * b2
            without += b1 * r1 + b2 * r2
        elif i >= 0:  # or the one term of another
            state, scale, b = store.terms[i, 1], 1 / swept[i, i], swept[i, count]
            c1, c2 = store.loadings[0, i, j], store.loadings[1, i, j]
            g1, g2, g12 = g1 + scale * c1 * c1, g2 + scale * c2 * c2, g12 + scale * c1 * c2
            r1, r2, without = r1 + scale * c1 * b, r2 + scale * c2 * b, total + scale * b * b
        determinant = g1 * g2 - g12 * g12
        is_usable = g1 > _FLOOR * w1 * score.scatter[0, j, j] and g2 > _FLOOR * w2 * score.scatter[1, j, j]
        both = g2 * r1 * r1 - 2 * g12 * r1 * r2 + g1 * r2 * r2
        if (i < 0 and both < needed * determinant) or not is_usable or determinant <= 0:
            continue
        explained = (
            0.0,
            r1 * r1 / g1,
            r2 * r2 / g2,
            (r1 + r2) ** 2 / (g1 + g2 + 2 * g12),
            both / determinant,
        )
        best, least = state, total * factors[state]
        for other in range(5):
            misfit = max(without - explained[other], _FLOOR * total) * factors[other]
            if misfit < least:
                best, least = other, misfit
        if best != state:
            gain = rows * math.log(total * factors[state] / least)
            store.codes[slots[family, END]], store.gains[slots[family, END]] = j << STATE_BITS | best, gain
            slots[family, END] += 1


@_helper
def _evaluate(score: Score, store: Store, v: int, family: int) -> None:
    """Fill in a new family's cost and steps."""
    terms, count, cost = store.terms, _whole(0), 0.0
    for at in range(store.slots[family, START], store.slots[family, STEPS]):
        parent, state = store.codes[at] >> STATE_BITS, store.codes[at] & STATE_MASK
        cost += score.penalties[state]
        for part in range(2 if state == CHANGED else 1):
            terms[count, 0], terms[count, 1] = parent, FIRST + part if state == CHANGED else state
            count += 1
    terms[count, 0], terms[count, 1] = v, SHARED
    n1, n2, w1, w2 = score.degrees[0], score.degrees[1], 1.0, 1.0
    first, second = _fit(score, store, count, w1, w2)
    unit = (first + second) / (n1 + n2)
    misfit = (n1 + n2) * math.log(unit)
    if n1 * math.log(first / n1) + n2 * math.log(second / n2) + score.noise_penalty < misfit:
        for _ in range(2):  # with two noise variances, the coefficients and the weights depend on each other
            w1, w2, unit = n1 / first, n2 / second, 1.0
            first, second = _fit(score, store, count, w1, w2)
        misfit = n1 * math.log(first / n1) + n2 * math.log(second / n2) + score.noise_penalty
    cost += _intercept_cost(score, store, count, unit / (n1 * w1) + unit / (n2 * w2), unit)
    store.costs[family] = cost + misfit
    store.used[WORK] += (count * count + _WORK_PER_POSITION) * (score.scatter.shape[1] + 8 * count)
    _project(score, store, count, w1, w2)
    _list_steps(score, store, family, count, w1 * first + w2 * second, w1, w2)


@_helper
def _altered(score: Score, store: Store, v: int, parents: NDArray[np.int32], step: int) -> int:
    """The family of v that one step from these parents leads to. It is fitted if it is new."""
    slots, codes, start = store.slots, store.codes, store.used[CODES]
    if 4 * store.used[SLOTS] > 3 * len(slots) or start + 2 * score.scatter.shape[1] > len(codes):
        return NO_FAMILY
    key, end = store.hashes[v << STATE_BITS], start
    for at in range(len(parents) + 1):
        is_step = at == len(parents)
        code = step if is_step else parents[at]
        if code & STATE_MASK != ABSENT and (is_step or code >> STATE_BITS != step >> STATE_BITS):
            key ^= store.hashes[code]
            codes[end] = code
            end += 1
    slot = key & (len(slots) - 1)
    while slot == NO_FAMILY or (slots[slot, KEY] != key and slots[slot, KEY] != 0):
        slot = (slot + 1) & (len(slots) - 1)
    if slots[slot, KEY] == 0:
        slots[slot, KEY], slots[slot, START], slots[slot, STEPS], slots[slot, END] = key, start, end, end
        _evaluate(score, store, v, slot)
        store.used[SLOTS], store.used[CODES] = store.used[SLOTS] + 1, slots[slot, END]
    return _whole(slot)


@_helper
def _settle(score: Score, store: Store, position: Integers, v: int, family: int, limit: int) -> int:
    """The family that v reaches from this one, with parents from the positions below `limit`."""
    slots, codes = store.slots, store.codes
    while True:
        step, most = -1, 0.0
        for at in range(slots[family, START], slots[family, END]):
            is_allowed = position[codes[at] >> STATE_BITS] < limit
            if at < slots[family, STEPS]:
                if not is_allowed:
                    step, most = codes[at] & ~STATE_MASK, math.inf
            elif is_allowed and store.gains[at] > most:
                step, most = codes[at], store.gains[at]
        if step < 0:
            return family
        other = _altered(score, store, v, codes[slots[family, START] : slots[family, STEPS]], step)
        if most < math.inf and not store.costs[other] < store.costs[family]:
            return family
        family = other


@_helper
def _mentions(store: Store, family: int, variable: int, with_steps: bool) -> bool:
    found = False
    for at in range(store.slots[family, START], store.slots[family, END if with_steps else STEPS]):
        found |= store.codes[at] >> STATE_BITS == variable
    return found


@_helper
def _is_changed(store: Store, family: int, parent: int) -> bool:
    found = False
    for at in range(store.slots[family, START], store.slots[family, STEPS]):
        found |= store.codes[at] >> STATE_BITS == parent and store.codes[at] & STATE_MASK != SHARED
    return found


@_helper
def _assign(store: Store, order: Order, v: int, family: int) -> None:
    if family != order.families[v]:
        order.pending[v] = True
        for either in (family, order.families[v]):
            for at in range(store.slots[either, START], store.slots[either, STEPS]):
                order.pending[store.codes[at] >> STATE_BITS] = True
        order.families[v] = family


@_helper
def _move(score: Score, store: Store, order: Order, v: int) -> None:
    """Move v to its best position. Meeting the constraints on the order comes before any cost."""
    sequence, position, families, costs = order.sequence, order.position, order.families, store.costs
    home = target = position[v]
    fewest_violations, best_cost = 0, -score.tolerance
    for way in (-1, 1):
        unmet = 0
        for at in range(home + way, len(sequence) if way > 0 else score.exogenous - 1, way):
            unmet += way * order.precedence[v, sequence[at]] < 0
        position[v] = way * len(sequence)  # so that those it passes may take it as a parent, or may not
        own, others, violations = families[v], 0.0, 0
        for at in range(home + way, len(sequence) if way > 0 else score.exogenous - 1, way):
            u = sequence[at]
            theirs = families[u]
            if _mentions(store, own, u, way > 0):
                own = _settle(score, store, position, v, own, at + (way > 0))
            if _mentions(store, theirs, v, way < 0):
                theirs = _settle(score, store, position, u, theirs, at)
                others += costs[theirs] - costs[families[u]]
            order.passed[at, 0], order.passed[at, 1] = own, theirs
            violations += way * order.precedence[v, u]
            unmet -= way * order.precedence[v, u] < 0
            cost = others + costs[own] - costs[families[v]]
            if cost < math.inf and (
                violations < fewest_violations or (violations == fewest_violations and cost < best_cost)
            ):
                target, fewest_violations, best_cost = at, violations, cost - score.tolerance
            if unmet == 0 and (violations > fewest_violations or cost > best_cost + score.reach):
                break
    way = 1 if target > home else -1
    for at in range(home + way, target + way, way):
        u = sequence[at]
        sequence[at - way], position[u] = u, at - way
        _assign(store, order, u, order.passed[at, 1])
    if target != home:
        _assign(store, order, v, order.passed[target, 0])
    sequence[target], position[v], order.pending[v] = v, target, False


@_helper
def _descend(score: Score, store: Store, order: Order, first: int, work: int) -> bool:
    """Move pending variables, from `first` on. Returns whether none was left before the work ran out."""
    size, v, idle, deadline = len(order.sequence), first, 0, store.used[WORK] + work
    while idle < size and store.used[WORK] < deadline:
        order.pending[v] &= v >= score.exogenous
        if order.pending[v]:
            _move(score, store, order, v)
            store.used[WORK] += _WORK_PER_POSITION * size
            idle = 0
        v, idle = v + 1 if v + 1 < size else 0, idle + 1
    return idle == size


@kernel_when(_is_large)
def adopt(score: Score, store: Store, order: Order, old: Store, variables: Integers) -> None:
    """Bring these variables' families over from an old store, and settle them among the predecessors."""
    for v in variables:
        start, end = old.slots[order.families[v], START], old.slots[order.families[v], STEPS]
        family = _altered(score, store, v, old.codes[start:end], v << STATE_BITS | ABSENT)
        limit = order.position[v] * (v >= score.exogenous)
        order.families[v] = _settle(score, store, order.position, v, family, limit)


@kernel_when(_is_large)
def challenge(
    score: Score, store: Store, order: Order, trials: Integers, work: int, margins: Floats, watch: Watch
) -> int:
    """For each trial (a, b, mover), look for the best order with b before a, and keep it if it is no worse.

    `margins` gets the rise in cost: zero if that search was cut short, and nothing if a constraint did.
    While edges are watched, the order is always put back.
    A trial with a == b only moves the pending variables. Returns the number of trials that fitted in `work`.
    """
    deadline, saved = store.used[WORK] + work, order.saved
    for trial in range(len(trials)):
        if store.used[WORK] > deadline or 3 * store.used[SLOTS] > 2 * len(store.slots):
            return trial
        a, b, mover = trials[trial, 0], trials[trial, 1], trials[trial, 2]
        if (
            order.position[a] > order.position[b]
            or order.precedence[a, b]
            or (a != b and a < score.exogenous)
        ):
            margins[trial] = 0.0
            continue
        for v in range(len(order.sequence)):
            saved[0, v], saved[1, v] = order.sequence[v], order.families[v]
        order.precedence[b, a], order.precedence[a, b], order.pending[mover] = 1, -1, True
        is_finished = _descend(score, store, order, mover, work)
        order.precedence[b, a] = order.precedence[a, b] = 0
        rise = 0.0
        for v in range(len(order.sequence)):
            rise += store.costs[order.families[v]] - store.costs[saved[1, v]]
        if order.position[b] < order.position[a]:
            margins[trial] = rise if is_finished else 0.0
        for k in range(len(watch.edges)):
            u, v = watch.edges[k, 0], watch.edges[k, 1]
            is_kept = _is_changed(store, order.families[v], u) or _is_changed(store, order.families[u], v)
            if rise < watch.rises[k] and not is_kept:
                watch.rises[k], watch.trials[k, 0], watch.trials[k, 1] = rise, a, b
        if a != b and (len(watch.edges) or not rise <= score.tolerance):
            for v in range(len(order.sequence)):
                order.sequence[v], order.families[v] = saved[0, v], saved[1, v]
                order.position[order.sequence[v]], order.pending[v] = v, False
    return len(trials)
