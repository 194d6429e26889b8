"""From chosen variables to two environments of finite numbers that can be compared."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from diffsep.arrays import Flags, Floats
from diffsep.errors import LimitError, OptionError, TableError, counted, listing, option
from diffsep.notices import Notice
from diffsep.samples.samples import Environment
from diffsep.samples.variables import Variables

MIN_ROWS = 3
MAX_VARIABLES = 5_000
MAX_CELLS = 500_000_000
MAX_MAGNITUDE = 1e70  # and its inverse for a spread, so that a product of two variances stays finite

# Each with the value that a cell must exceed.
TRANSFORMS: dict[str, tuple[Callable[..., Floats], int]] = {"log": (np.log, 0), "log1p": (np.log1p, -1)}

_CHUNK_CELLS = 1 << 20


def keep_top(variables: Variables, count: int, transform: str | None) -> None:
    """Keep the numeric columns whose variance within the tables is largest, after the transform."""
    names = sorted(name for name in variables.positions if name not in variables.categories)
    if len(names) <= count:
        return
    variances = np.array([_variances(variables, side, names, transform) for side in (0, 1)])
    # A column that is constant in one table can have no edge, so it ranks last.
    ranked = np.lexsort((-variances.mean(axis=0), (variances == 0).any(axis=0)))
    rest = {names[k] for k in ranked[count:]}
    message = f"Kept the {count:,} most variable of {len(names):,} numeric columns."
    variables.notices.append(Notice("top", message))
    variables.positions = {name: pair for name, pair in variables.positions.items() if name not in rest}


def _variances(variables: Variables, side: int, names: Sequence[str], transform: str | None) -> Floats:
    """A column that the transform cannot take ranks first, so that it is refused and not passed over."""
    table = variables.tables[side]
    if table.summary is not None:
        return np.diag(table.summary)[[variables.positions[name][side] for name in names]]
    step, found = max(1, _CHUNK_CELLS // table.n), []
    for start in range(0, len(names), step):
        rows = variables.matrix(side, names[start : start + step])
        low, high = _ranges(rows)
        missing = np.isnan(rows)
        with np.errstate(all="ignore"):
            if transform:
                TRANSFORMS[transform][0](rows, out=rows)
            variance = (
                np.ma.array(rows, mask=missing).var(axis=0).filled(np.inf)
                if missing.any()
                else rows.var(axis=0)
            )
        found.append(np.where(low < high, np.nan_to_num(variance, nan=np.inf, posinf=np.inf), 0))
    return np.concatenate(found)


def _ranges(rows: Floats) -> tuple[Floats, Floats]:
    """Each column's least and greatest value; NaN where it has none."""
    return np.fmin.reduce(rows, axis=0), np.fmax.reduce(rows, axis=0)


class Screen:
    """Gathers the variables' numbers, in the order of their sorted names, and checks them."""

    def __init__(self, variables: Variables, transform: str | None) -> None:
        self._variables = variables
        self.names = sorted(variables.positions)
        self._require_size()
        self.environments = [self._gather(side) for side in (0, 1)]
        self._measure()
        self._require_finite()
        self._leave_out_constant()
        if transform:
            self._transform(transform)
        if self._drop_incomplete(0) | self._drop_incomplete(1):
            self._measure()
            self._leave_out_constant()
        self._require_spread()

    @property
    def fixed(self) -> dict[str, int]:
        """The variables that are constant in one environment, and which."""
        return {self.names[k]: int(side) + 1 for k, side in np.argwhere(self._constant.T)}

    @property
    def _constant(self) -> Flags:
        """Shape (2, p). Values that differ only in their last bits are one value."""
        return np.asarray(self._high / 2 - self._low / 2 <= 4e-16 * self._magnitude)

    @property
    def _magnitude(self) -> Floats:
        return np.asarray(np.maximum(-self._low, self._high))

    def _require_size(self) -> None:
        advice = f"Choose some with {option('columns')}, or the most variable with {option('top')}."
        if len(self.names) > MAX_VARIABLES:
            raise LimitError(
                f"{len(self.names):,} variables are past the limit of {MAX_VARIABLES:,}. {advice}"
            )
        for table in self._variables.tables:
            if table.n < MIN_ROWS:
                raise TableError(
                    f"{table.title} has {counted(table.n, 'row')}, too few: {MIN_ROWS} are needed."
                )
            if table.summary is None and table.n * len(self.names) > MAX_CELLS:
                raise LimitError(f"{table.title} is past the limit of {MAX_CELLS:,} cells. {advice}")

    def _gather(self, side: int) -> Environment:
        table = self._variables.tables[side]
        if table.summary is None:
            rows = self._variables.matrix(side, self.names)
            return Environment(table.label, table.n, rows, table.row_ids, path=table.path)
        positions = [self._variables.positions[name][side] for name in self.names]
        return Environment(table.label, table.n, summary=table.summary[np.ix_(positions, positions)])

    def _measure(self) -> None:
        ranges = [
            _ranges(e.rows)
            if e.rows is not None
            else (np.zeros(len(self.names)), np.sqrt(np.diag(e.covariance)))
            for e in self.environments
        ]
        self._low, self._high = np.array(ranges).swapaxes(0, 1)

    def _refuse(self, columns: Flags, is_faulty: Callable[[Floats], Flags], complaint: str) -> None:
        """Name the first faulty cell of the first column marked in `columns`, which has shape (2, p)."""
        for side, k in np.argwhere(columns)[:1]:
            table, rows = self._variables.tables[side], self.environments[side].rows
            assert rows is not None
            row = int(np.argmax(is_faulty(rows[:, k])))
            place = table.place(row, self._variables.positions[self.names[k]][side])
            raise TableError(f"{place}: {rows[row, k]:g} {complaint}")

    def _require_finite(self) -> None:
        infinite = np.isinf(self._low) | np.isinf(self._high)
        self._refuse(
            infinite, np.isinf, "is not a finite number. Mend the cell, or empty it to drop its row."
        )

    def _require_spread(self) -> None:
        large = self._magnitude > MAX_MAGNITUDE
        small = (self._high < self._low + 1 / MAX_MAGNITUDE) & ~self._constant
        for side, k in np.argwhere(large | small)[:1]:
            raise TableError(
                f"{self._variables.tables[side].title}, column {self.names[k]!r}: the values are too "
                f"{'large' if large[side, k] else 'small'} to compute with. Change the column's units."
            )

    def _leave_out_constant(self) -> None:
        variables = self._variables
        empty, constant = np.isnan(self._low).all(axis=0), self._constant.all(axis=0)
        has_rows = all(environment.rows is not None for environment in self.environments)
        moved = constant & ~np.isclose(self._low[0] / 2, self._low[1] / 2, rtol=1e-15, atol=0) & has_rows
        for kind, reason, mask in (
            ("empty", "as empty", empty),
            ("constant", "as constant in both tables", constant & ~moved),
            ("constant", "as constant in each table, though the value differs between them", moved),
        ):
            marked = {self.names[k] for k in np.flatnonzero(mask)}
            variables.leave_out(kind, reason, [name for name in variables.positions if name in marked])
        keep = np.flatnonzero(~(empty | constant))
        if len(keep) < 2:
            remains = f"only {listing(variables.positions)}" if len(keep) else "none"
            reasons = "".join(f" {notice.message}" for notice in variables.notices)
            raise TableError(f"Two variables are needed, but {remains} remains.{reasons}")
        if len(keep) < len(self.names):
            self.names = [self.names[k] for k in keep]
            self._low, self._high = self._low[:, keep], self._high[:, keep]
            self.environments = [
                replace(e, summary=e.covariance[np.ix_(keep, keep)])
                if e.rows is None
                else replace(e, rows=e.rows.T[keep].T)
                for e in self.environments
            ]

    def _transform(self, transform: str) -> None:
        function, floor = TRANSFORMS[transform]
        numeric = np.array([name not in self._variables.categories for name in self.names])
        if any(environment.rows is None for environment in self.environments):
            raise OptionError(f"A covariance matrix has no cells for {option('transform')} to change.")
        lowest = np.fmin.reduce(self._low[:, numeric], axis=None, initial=np.inf)
        advice = "Use log1p for counts with zeros" if lowest == 0 else "Use no transform"
        self._refuse(
            (self._low <= floor) & numeric,
            lambda column: column <= floor,
            f"has no {transform}. {advice}, or leave the column out with {option('exclude')}.",
        )
        for environment in self.environments:
            function(environment.rows, out=environment.rows, where=numeric)
        self._measure()

    def _drop_incomplete(self, side: int) -> bool:
        environment, table = self.environments[side], self._variables.tables[side]
        if environment.rows is None or not (missing := np.isnan(environment.rows)).any():
            return False
        incomplete, counts = np.asarray(missing.any(axis=1)), missing.sum(axis=0)
        worst = [int(k) for k in np.argsort(-counts, kind="stable") if counts[k]]
        lost = int(incomplete.sum())
        if 2 * lost > table.n or table.n - lost < MIN_ROWS:
            # Keep the fullest columns for as long as half of the rows are whole.
            losses = np.logical_or.accumulate(missing[:, worst[::-1]], axis=1).sum(axis=0)
            culprits = worst[: int((losses > min(table.n / 2, table.n - MIN_ROWS)).sum())]
            raise TableError(
                f"Missing values would cost {lost:,} of the {table.n:,} rows of {table.title}. Fill in these "
                f"columns, or leave them out with {option('exclude')}: "
                f"{listing((f'{self.names[k]} ({counts[k]:,} missing)' for k in culprits), 20)}."
            )
        names = tuple(self.names[k] for k in worst)
        message = f"Dropped {lost:,} of the {table.n:,} rows of {table.label}"
        message += f", for missing values in {listing(names)}."
        self._variables.notices.append(Notice("missing", message, names, table.some_ids(incomplete)))
        whole = ~incomplete
        rows = environment.rows.T.compress(whole, axis=1).T
        self.environments[side] = replace(
            environment, n=table.n - lost, rows=rows, row_ids=table.row_ids[whole]
        )
        return True
