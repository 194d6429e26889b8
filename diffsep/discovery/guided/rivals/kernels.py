"""The compiled core: the likelihood of a few variables' mechanisms, and a local search over their terms.

In each environment, with G the gains, the residuals r = (I - B) G⁻¹ x of some variables have the covariance

    Ω = diag(noises) + Λ diag(hidden variances) Λ' + (I - B) diag(sensor noises) (I - B)'.

Their normal likelihood is a factor of the whole model's, provided that no other residual is related to them.
Each parameter moves the covariance of x along a b' + b a', for two vectors a and b from one small set. So one
table of inner products gives Fisher scoring, the Wald test of every term that could be dropped, and the score
test of every term that could be added.

A slot is a place for a parameter. It has a value in each environment, and a state as in the order search.
The slots are the effects (row by row, the hidden causes' last), noises, sensor noises, log gains, and the
hidden causes' variances less one.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from diffsep.arrays import Flags, Floats, Integers
from diffsep.compiled import helper, kernel_when
from diffsep.discovery.guided.order.kernels import ABSENT, CHANGED, FEW_VARIABLES, FIRST, SECOND, SHARED

# The information can be singular: two effects of a hidden cause are known only by their product.
_RIDGE = 1e-7
_MOST_ITERATIONS, _MOST_STEPS = 30, 200
_LARGEST_LOG_GAIN, _MOST_DAMPING, _TINY = 30.0, 1e4, 1e-300
_ROUNDING = 1e-15
_ADDITIONS_AHEAD = 3

Products = tuple[Floats, Floats]
# numba would compile a function once more for each constant that it is called with. This hides the constant.
_whole: Callable[[int], int] = np.int64  # type: ignore[assignment]


class Window(NamedTuple):
    """The mechanisms of the first `rows` columns. The other columns are only regressors."""

    covariances: Floats
    sizes: Floats
    rows: int
    hidden: int
    readings: int  # so many first columns may have a gain
    vectors: Integers  # by slot: which a and b it has
    lowest: Floats  # by slot
    penalties: Floats  # by slot and state, infinite where a state is not allowed
    follows: Flags  # [v, u]: v is u, or must come after it, as for a path that leaves the window
    tolerance: float
    least_promise: float


def _is_large(window: Window, *_: object) -> bool:
    return window.rows > FEW_VARIABLES


@helper
def _residual_model(
    window: Window, values: Floats, env: int
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """[I | Λ | I - B] and the variances of its columns' sources; I - B; Ω; the covariances without gains."""
    rows, hidden, width = window.rows, window.hidden, window.covariances.shape[1]
    start, own, count = rows * (width + hidden), values[env], rows + hidden + window.readings
    sources, variances, mixing = np.zeros((rows, count)), np.zeros((1, count)), np.zeros((rows, width))
    covariances = window.covariances[env].copy()
    for u in range(window.readings):
        gain = min(max(own[start + 2 * rows + u], -_LARGEST_LOG_GAIN), _LARGEST_LOG_GAIN)
        if gain != 0:
            factor = math.exp(-gain)
            for v in range(width):
                covariances[u, v] *= factor
                covariances[v, u] *= factor
    for v in range(rows):
        for u in range(width):
            mixing[v, u] = (u == v) - own[v * (width + hidden) + u]
        for u in range(window.readings):
            sources[v, rows + hidden + u] = mixing[v, u]
        for j in range(hidden):
            sources[v, rows + j] = own[v * (width + hidden) + width + j]
        sources[v, v], variances[0, v] = 1.0, own[start + v]
        variances[0, rows + hidden + v] = own[start + rows + v]
    for j in range(hidden):
        variances[0, rows + j] = 1 + own[start + 2 * rows + width + j]
    return sources, variances, mixing, _times(sources * variances, _turned(sources)), covariances


@helper
def _misfit(window: Window, values: Floats) -> float:
    """-2 log likelihood, up to a constant."""
    rows, total = window.rows, 0.0
    gains = rows * (window.covariances.shape[1] + window.hidden + 2)
    for env in range(2):
        _, _, mixing, omega, covariances = _residual_model(window, values, env)
        observed = _times(_times(mixing, covariances), _turned(mixing))
        for v in range(rows):  # each residual in turn is taken out of the later ones
            pivot = max(omega[v, v], _TINY)
            total += window.sizes[env] * (
                math.log(pivot) + observed[v, v] / pivot + 2 * values[env, gains + v]
            )
            for i in range(v + 1, rows):
                if omega[i, v] != 0:
                    factor = omega[i, v] / pivot
                    for j in range(v, rows):
                        omega[i, j] -= factor * omega[v, j]
                        observed[i, j] -= factor * observed[v, j]
                    for j in range(v, rows):
                        observed[j, i] -= factor * observed[j, v]
    return total


@helper
def _inverse(matrix: Floats) -> Floats:
    """Transposed, since it then lies in memory by rows."""
    scaled, scale = matrix.copy(), np.zeros(len(matrix))
    for i in range(len(matrix)):
        scale[i] = 1 / math.sqrt(max(matrix[i, i], _TINY))
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            scaled[i, j] *= scale[i] * scale[j]
        scaled[i, i] = 1 + _ROUNDING
    inverse = np.linalg.inv(scaled)
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            scaled[i, j] = inverse[j, i] * scale[i] * scale[j]
    return scaled


@helper
def _times(left: Floats, right: Floats) -> Floats:
    """Every product goes through here with both factors laid out by rows, so it is compiled only once."""
    return left @ right


@helper
def _turned(matrix: Floats) -> Floats:
    return matrix.T.copy()


@helper
def _derivatives(window: Window, values: Floats) -> tuple[Floats, tuple[Floats, Floats]]:
    """For each environment, the score of each slot and the inner products of the vectors."""
    scores = np.zeros(values.shape)
    first = _derivatives_in(window, values, _whole(0), scores)
    return scores, (first, _derivatives_in(window, values, _whole(1), scores))


@helper
def _derivatives_in(window: Window, values: Floats, env: int, scores: Floats) -> Floats:
    """Fills in one environment's scores, and returns its inner products.

    The vectors are those of the noises, the hidden causes and the readings' errors; then of the rows' true
    values, the hidden causes' values, and the columns as they are read.
    """
    rows, hidden, width = window.rows, window.hidden, window.covariances.shape[1]
    errors, true = rows + hidden, rows + hidden + window.readings
    count = true + errors + width
    sources, variances, mixing, omega, covariances = _residual_model(window, values, env)
    weighted, transposed = _times(_inverse(omega), sources), _turned(mixing)
    dual, vectors = _times(transposed, weighted), np.zeros((width, count))
    for u in range(width):
        for j in range(true):
            vectors[u, j] = dual[u, j]
        for v in range(rows):
            vectors[u, true + v] = (u == v) - variances[0, errors + v] * dual[u, errors + v]
        for j in range(hidden):
            vectors[u, true + rows + j] = variances[0, rows + j] * dual[u, rows + j]
        vectors[u, count - width + u] = 1.0
    # The information uses the sample's total effects, which also know the paths that leave the window.
    cross = _times(mixing, covariances)
    observed = _times(cross, transposed)
    for v in range(rows):
        observed[v, v] += _RIDGE * omega[v, v]
    effects = _times(_inverse(observed), cross)
    fitted = covariances - _times(_turned(effects), _times(observed - omega, effects))
    implied = _times(omega, _inverse(_turned(transposed[:rows])))
    for v in range(rows):
        for u in range(rows):
            cross[v, u] -= implied[v, u]
    gradient = _times(_turned(weighted), _times(cross, vectors))
    for slot in range(values.shape[1]):
        a, b = window.vectors[slot, 0], window.vectors[slot, 1]
        scores[env, slot] = window.sizes[env] * gradient[a, b] / (1 + (a == b))
    return _times(_turned(vectors), _times(fitted, vectors))


@helper
def _information(window: Window, products: Products, some: Integers, others: Integers) -> Floats:
    """Between two lists of parameters: each a slot, and a bit set of the environments that it applies in."""
    result, vectors = np.zeros((len(some), len(others))), window.vectors
    ends, weights = np.zeros((2, len(others)), np.uint64), np.zeros((2, len(others)))
    for j in range(len(others)):
        ends[0, j], ends[1, j] = vectors[others[j, 0], 0], vectors[others[j, 0], 1]
        for env in range(2):
            weights[env, j] = (others[j, 1] >> env & 1) * window.sizes[env] / (1 + (ends[0, j] == ends[1, j]))
    for env in range(2):
        table = products[env]
        for i in range(len(some)):
            a, b = vectors[some[i, 0], 0], vectors[some[i, 0], 1]
            share = 0.5 if a == b else 1.0
            for j in range(len(others) * (some[i, 1] >> env & 1)):
                c, d = ends[0, j], ends[1, j]
                result[i, j] += (
                    share * weights[env, j] * (table[a, c] * table[b, d] + table[a, d] * table[b, c])
                )
    return result


@helper
def _own_information(window: Window, products: Products, slot: int, environments: int) -> float:
    a, b, total = window.vectors[slot, 0], window.vectors[slot, 1], _TINY
    for env in range(2):
        table, weight = products[env], (environments >> env & 1) * window.sizes[env] / (1 + 3 * (a == b))
        total += weight * (table[a, a] * table[b, b] + table[a, b] ** 2)
    return total


@helper
def _parameters(states: Integers) -> Integers:
    found, count = np.zeros((2 * len(states), 2), np.int64), 0
    for slot in range(len(states)):
        for part in range(2 if states[slot] == CHANGED else min(states[slot], 1)):
            found[count, 0], found[count, 1] = slot, FIRST + part if states[slot] == CHANGED else states[slot]
            count += 1
    return found[:count]


@helper
def _score(scores: Floats, slot: int, environments: int) -> float:
    return float((environments & 1) * scores[0, slot] + (environments >> 1) * scores[1, slot])


@helper
def _system(
    window: Window, values: Floats, parameters: Integers, scores: Floats, products: Products
) -> tuple[Floats, Floats]:
    """The information and the gradient. A parameter that presses against its bound is held there."""
    information, gradient = _information(window, products, parameters, parameters), np.zeros(len(parameters))
    for i in range(len(parameters)):
        slot, environments = parameters[i, 0], parameters[i, 1]
        gradient[i] = _score(scores, slot, environments)
        is_held = values[environments >> 1, slot] <= window.lowest[slot] and gradient[i] < 0
        information[i, i] = (information[i, i] + _RIDGE) * (1 / _RIDGE**2 if is_held else 1 + _RIDGE)
    return information, gradient


@helper
def _moved(window: Window, values: Floats, parameters: Integers, step: Floats) -> Floats:
    moved = values.copy()
    for i in range(len(parameters)):
        slot = parameters[i, 0]
        for env in range(2):
            if parameters[i, 1] >> env & 1:
                moved[env, slot] = max(values[env, slot] + step[i], window.lowest[slot])
    return moved


@helper
def _fit(window: Window, states: Integers, values: Floats, goal: float) -> tuple[float, Floats]:
    """Fisher scoring with Levenberg-Marquardt damping. Returns the cost, with the penalties, and the values.

    It stops early once `goal` is plainly out of reach.
    """
    parameters, penalty, damping = _parameters(states), 0.0, 1e-4
    for slot in range(len(states)):
        penalty += window.penalties[slot, states[slot]]
    misfit = _misfit(window, values)
    for _ in range(_MOST_ITERATIONS):
        scores, products = _derivatives(window, values)
        information, gradient = _system(window, values, parameters, scores, products)
        gain = expected = 0.0
        while damping < _MOST_DAMPING:
            damped = information.copy()
            for i in range(len(damped)):
                damped[i, i] *= 1 + damping
            step: Floats = np.linalg.solve(damped, gradient)  # type: ignore[assignment]
            expected = 0.0
            for i in range(len(step)):
                expected += step[i] * gradient[i]
            moved = _moved(window, values, parameters, step)
            gain = misfit - _misfit(window, moved)
            if gain > 0:
                values, misfit = moved, misfit - gain
                damping *= 0.2 if gain > expected / 2 else 3.0
            if gain > 0 or expected < window.tolerance:
                break
            damping = max(8 * damping, 1e-3)
        # What is left to gain is about what the quadratic model got wrong, unless damping held the step back.
        left = max(gain, expected) if damping > 1e-4 else 2 * abs(gain - expected) + gain / 100
        if not left > max(window.tolerance, (misfit + penalty - goal) / 20) or damping >= _MOST_DAMPING:
            break
    return misfit + penalty, values


@helper
def _drop(
    window: Window,
    states: Integers,
    values: Floats,
    parameters: Integers,
    covariance: Floats,
    barred: Flags,
    most: int,
) -> tuple[int, int, Floats]:
    """Simplify up to `most` slots, the cheapest first, as if the likelihood were quadratic.

    Changes `states`. Returns the number of slots, the first of them, and the move of the parameters.
    """
    width, count = window.covariances.shape[1], len(parameters)
    estimates, step, done, first_slot = np.zeros(count), np.zeros(count), barred.copy(), -1
    for i in range(count):
        estimates[i] = values[parameters[i, 1] >> 1, parameters[i, 0]]
    for dropped in range(most):
        best, at, to, weights = 0.0, -1, 0, (0.0, 0.0)
        for i in range(count):
            slot = parameters[i, 0]
            if done[slot] or (states[slot] == CHANGED and parameters[i, 1] == SECOND):
                continue
            j = i + (states[slot] == CHANGED)
            for state in range(FIRST, CHANGED) if j > i else range(ABSENT, FIRST):
                x = 0.0 if state == FIRST else 1.0
                y = -1.0 if state == SHARED else 1.0 if state == FIRST else 0.0
                gap = x * (estimates[i] + step[i]) + y * (estimates[j] + step[j])
                variance = x * x * covariance[i, i] + 2 * x * y * covariance[i, j] + y * y * covariance[j, j]
                saved = window.penalties[slot, states[slot]] - window.penalties[slot, state]
                if saved - gap * gap / variance > best and not (
                    state == ABSENT and _is_last_loading(window, states, slot, width)
                ):
                    best, at, to, weights = saved - gap * gap / variance, i, state, (x, y)
        if at < 0:
            return dropped, first_slot, step
        slot, (x, y) = parameters[at, 0], weights
        j = at + (states[slot] == CHANGED)
        gap, along = x * (estimates[at] + step[at]) + y * (estimates[j] + step[j]), np.zeros(count)
        for i in range(count):
            along[i] = x * covariance[i, at] + y * covariance[i, j]
        variance = x * along[at] + y * along[j]
        for i in range(count):
            step[i] -= along[i] * gap / variance
            for k in range(count):
                covariance[i, k] -= along[i] * along[k] / variance
        states[slot], done[slot], first_slot = to, True, slot if first_slot < 0 else first_slot
    return most, first_slot, step


@helper
def _is_last_loading(window: Window, states: Integers, slot: int, width: int) -> bool:
    """Whether the slot is one of a hidden cause's only two effects. The test of those alone has no power."""
    stride = width + window.hidden
    if slot >= window.rows * stride or slot % stride < width:
        return False
    others = 0
    for v in range(window.rows):
        others += states[v * stride + slot % stride] != ABSENT
    return others == 2


@helper
def _tied(states: Integers, values: Floats) -> Floats:
    """The values made to agree with their states."""
    tied = values.copy()
    for slot in range(len(states)):
        if states[slot] == SHARED:
            tied[0, slot] = tied[1, slot] = (values[0, slot] + values[1, slot]) / 2
        elif states[slot] != CHANGED:
            tied[0, slot] *= states[slot] & 1
            tied[1, slot] *= states[slot] >> 1
    return tied


@helper
def _precedence(window: Window, states: Integers) -> Flags:
    """[v, u] says that v is u, or must come after it."""
    width, follows = window.covariances.shape[1], window.follows.copy()
    for v in range(window.rows):
        for u in range(width):
            if states[v * (width + window.hidden) + u] != ABSENT:
                follows[v, u] = True
    for middle in range(width):
        for v in range(width):
            for u in range(width * follows[v, middle]):
                follows[v, u] |= follows[middle, u]
    return follows


@helper
def _best_addition(
    window: Window,
    states: Integers,
    parameters: Integers,
    covariance: Floats,
    scores: Floats,
    products: Products,
    barred: Flags,
) -> tuple[int, int, float]:
    """The slot (or -1) and the state whose score test gains the most over its penalty, and that gain."""
    rows, width = window.rows, window.covariances.shape[1]
    stride, follows = width + window.hidden, _precedence(window, states)
    candidates, count, gradient = np.zeros((3 * len(states), 3), np.int64), 0, np.zeros(len(parameters))
    for i in range(len(parameters)):
        gradient[i] = _score(scores, parameters[i, 0], parameters[i, 1])
    for slot in range(len(states)):
        is_edge = slot < rows * stride and slot % stride < width
        if barred[slot] or states[slot] == CHANGED or (is_edge and follows[slot % stride, slot // stride]):
            continue
        for environments in range(FIRST, CHANGED):
            is_new = states[slot] == ABSENT
            if is_new or environments == (FIRST if states[slot] == SECOND else SECOND):
                state = environments if is_new else CHANGED
                price = window.penalties[slot, state] - window.penalties[slot, states[slot]]
                alone = _score(scores, slot, environments) ** 2 / _own_information(
                    window, products, slot, environments
                )
                if price < (alone / window.least_promise if is_new and is_edge else np.inf):
                    candidates[count, 0], candidates[count, 1], candidates[count, 2] = (
                        slot,
                        environments,
                        state,
                    )
                    count += 1
    cross = _information(window, products, candidates[:count], parameters)
    explained, found = _times(cross, covariance), (-1, ABSENT, 0.0)
    for i in range(count):
        slot, environments, state = candidates[i, 0], candidates[i, 1], candidates[i, 2]
        left = own = _own_information(window, products, slot, environments)
        score = _score(scores, slot, environments)
        for j in range(len(parameters)):
            score -= explained[i, j] * gradient[j]
            left -= explained[i, j] * cross[i, j]
        if left > 1e-4 * own and (score > 0 or states[slot] == SHARED or window.lowest[slot] != 0):
            gain = score * score / left + window.penalties[slot, states[slot]] - window.penalties[slot, state]
            if gain > found[2]:
                found = slot, state, gain
    return found


@kernel_when(_is_large)
def polish(
    window: Window, states: Integers, values: Floats, kept: Flags, hopeless: float
) -> tuple[float, Integers, Floats]:
    """Fit, then drop and add terms while that lowers the cost. Returns the misfit, states and values.

    The `kept` slots are not simplified until the others have been. The search ends when a few more terms
    would not bring the cost below `hopeless`.
    """
    cost, values = _fit(window, states, _tied(states, values), hopeless)
    barred, most, is_held = kept.copy(), len(states), bool(kept.any())
    covariance = scores = values  # until they are current
    products, is_current = (values, values), False
    for _ in range(_MOST_STEPS):
        parameters, trial = _parameters(states), states.copy()
        if not is_current:
            scores, products = _derivatives(window, values)
            covariance, is_current = _inverse(_system(window, values, parameters, scores, products)[0]), True
        count, slot, step = _drop(window, trial, values, parameters, covariance.copy(), barred, most)
        start = _tied(trial, values)
        if count:
            moved = _tied(trial, _moved(window, values, parameters, step))
            start = moved if _misfit(window, moved) < _misfit(window, start) else start
        else:
            slot, state, gain = _best_addition(
                window, states, parameters, covariance, scores, products, barred
            )
            if cost - _ADDITIONS_AHEAD * gain >= hopeless:
                break
            trial[slot] = state
        if slot < 0:
            if not is_held:
                break
            barred, is_held = barred & ~kept, False
            continue
        new_cost, new_values = _fit(window, trial, start, cost)
        if new_cost < cost:
            cost, states, values, most, is_current = new_cost, trial, new_values, len(states), False
        elif count > 1:
            most = count // 2
        else:
            barred[slot] = True
    return _misfit(window, values), states, values


@kernel_when(_is_large)
def information_of(window: Window, states: Integers, values: Floats) -> tuple[Integers, Floats]:
    """The parameters, and their information."""
    parameters = _parameters(states)
    scores, products = _derivatives(window, values)
    return parameters, _system(window, values, parameters, scores, products)[0]


@kernel_when(_is_large)
def follows_in(window: Window, states: Integers) -> Flags:
    return _precedence(window, states)
