"""Complete rows, for the methods that can use no others."""

import numpy as np

from diffsep.errors import TableError, counted, listing, option
from diffsep.notices import Notice
from diffsep.samples.samples import Samples
from diffsep.tables.table import Table

MIN_ROWS = 3


def complete_rows(samples: Samples, tables: tuple[Table, Table]) -> Samples:
    """Drop every row that has a gap, unless that is most of them."""
    environments, notices = list(samples.environments), []
    for side, (environment, table) in enumerate(zip(samples.environments, tables, strict=True)):
        if table.n < MIN_ROWS:
            raise TableError(f"{table.title} has {counted(table.n, 'row')}, too few for this method.")
        if environment.rows is None or not (missing := np.isnan(environment.rows)).any():
            continue
        incomplete, counts = np.asarray(missing.any(axis=1)), missing.sum(axis=0)
        worst = [int(k) for k in np.argsort(-counts, kind="stable") if counts[k]]
        lost = int(incomplete.sum())
        if 2 * lost > table.n or table.n - lost < MIN_ROWS:
            # Keep the fullest columns for as long as half of the rows are whole.
            losses = np.logical_or.accumulate(missing[:, worst[::-1]], axis=1).sum(axis=0)
            culprits = worst[: int((losses > min(table.n / 2, table.n - MIN_ROWS)).sum())]
            raise TableError(
                f"Missing values would cost {lost:,} of the {table.n:,} rows of {table.title}. Use the "
                f"guided method, fill in these columns, or leave them out with {option('exclude')}: "
                f"{listing((f'{samples.variables[k]} ({counts[k]:,} missing)' for k in culprits), 20)}."
            )
        names = tuple(samples.variables[k] for k in worst)
        message = f"Dropped {lost:,} of the {table.n:,} rows of {table.label}"
        message += f", for missing values in {listing(names)}."
        notices.append(Notice("missing", message, names, table.some_ids(incomplete)))
        environments[side] = environment.take(np.flatnonzero(~incomplete))
    return samples.having(environments, *notices)
