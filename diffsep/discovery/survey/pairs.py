"""Each condition beside the baseline, with the columns and their scales chosen once for all."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from diffsep.constants.survey import SURVEY
from diffsep.discovery.survey.sources import Sources
from diffsep.errors import DiffsepError
from diffsep.progress import progress
from diffsep.samples.counts import as_log_rates, count_columns
from diffsep.samples.loading import samples_of
from diffsep.samples.samples import Environment, Samples
from diffsep.samples.scales import choose_scales, on_scales
from diffsep.tables.options import TableOptions
from diffsep.tables.table import Column, Table

_COUNTS = -1  # beside the numbers of the other scales
_REMEMBERED = 3  # earlier forms of the baseline


class Scales(NamedTuple):
    """The columns of counts, or else each other column's scale and offset, as `choose_scales` gives them."""

    counts: frozenset[str]
    chosen: Mapping[str, tuple[int, float]]

    def apply(self, samples: Samples) -> Samples:
        counts = np.array([name in self.counts for name in samples.variables])
        if counts.any():
            return as_log_rates(samples, counts)
        choice, offsets = np.array([self.chosen.get(name, (0, 0.0)) for name in samples.variables]).T
        return on_scales(samples, choice.astype(np.intp), offsets)


class SharedBaseline:
    """Lets the pairs hold one copy of the baseline, where each has made an equal one of its own."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._columns: dict[int, Column] = {}
        self._seen: list[Environment] = []

    def put_into(self, samples: Samples) -> Samples:
        """Each table also keeps only its own cells, so that a worker is not sent the whole screen."""
        own, recorded = samples.environments[0], samples.recorded
        assert recorded is not None
        first = next((seen for seen in self._seen if _are_equal(seen, own)), own)
        if first is own:
            self._seen = [own, *self._seen[:_REMEMBERED]]
        used = list(zip(*recorded.positions.values(), strict=True))
        tables = _cut_out(self._table, used[0], self._columns), _cut_out(recorded.tables[1], used[1], {})
        return samples.having((first, samples.environments[1]), recorded=replace(recorded, tables=tables))


def _are_equal(one: Environment, other: Environment) -> bool:
    def same(a: object, b: object) -> bool:
        if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
            return a is b or np.array_equal(a, b, equal_nan=a.dtype.kind == "f")
        return type(a) is type(b) and a == b

    return all(same(getattr(one, name), getattr(other, name)) for name in one.__dataclass_fields__)


def _cut_out(table: Table, positions: tuple[int, ...], columns: dict[int, Column]) -> Table:
    """`columns` holds those that were taken from this table before."""
    if table.summary is not None:
        return table
    columns.update({k: table.column(k) for k in positions if k not in columns})
    return replace(table, columns=[columns.get(k) for k in range(max(positions) + 1)], selection=None)


def aligned(
    sources: Sources, options: TableOptions, baseline: SharedBaseline
) -> tuple[dict[str, Samples], dict[str, str]]:
    """The pairs as they were read, and the cause for each condition that cannot be aligned."""
    pairs, failed, used = {}, {}, options
    notices = []
    if options.get("top"):
        alone = samples_of((sources.baseline, sources.baseline), options)
        assert alone.recorded is not None
        used = options | {"columns": list(alone.recorded.positions), "top": None}
        used |= {"adjust": alone.adjusted} if alone.adjusted else {}
        notices = [notice for notice in alone.notices if notice.kind == "top"]
    with progress("Aligning", len(sources.conditions)) as advance:
        for name, table in sources.conditions.items():
            stated = options | {"groups": [sources.name, name]} if "by" in options else options
            try:
                pair = samples_of((sources.baseline, table), used)
                pairs[name] = baseline.put_into(pair.noting(*notices, options=stated))
            except DiffsepError as error:
                failed[name] = str(error)
            advance(1)
    return pairs, failed


def shared_scales(pairs: Sequence[Samples]) -> Scales:
    """The scales that most of the longest conditions choose, each beside the baseline.

    Rows of several conditions are not mixed for this, since a mixture is skewed and curved by itself.
    """
    fitted = sorted((pair for pair in pairs if pair.can_fit), key=lambda pair: -pair.sizes[1])
    voters = fitted[: SURVEY.scale_voters]
    votes: Counter[tuple[str, int]] = Counter()
    for pair in voters:
        counts = count_columns(pair)
        choice = np.where(counts, _COUNTS, 0) if counts.any() else choose_scales(pair)[0]
        votes.update((pair.variables[k], int(choice[k])) for k in np.flatnonzero(choice))
    if any(pair.rows is None for pair in fitted):
        votes.clear()
    counted, chosen = set(), {}
    for name, scale in (vote for vote, count in votes.items() if 2 * count > len(voters)):
        tables = {
            own: pair.variables for pair in fitted if name in pair.variables for own in pair.environments
        }
        cells = np.concatenate([own.cells[:, names.index(name)] for own, names in tables.items()])
        if (cells < 0).any():
            continue
        if scale == _COUNTS:
            counted.add(name)
        else:  # where there are zeros, the least step above zero in any table is added
            chosen[name] = scale, float(cells[cells > 0].min()) * bool((cells == 0).any())
    return Scales(frozenset(counted), chosen)
