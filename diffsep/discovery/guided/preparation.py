"""The first step: from samples as they were read to rows whose moments can be trusted."""

from diffsep.constants.guided import GUIDED
from diffsep.errors import TableError
from diffsep.samples.flat import without_flat_columns
from diffsep.samples.outliers import without_outliers
from diffsep.samples.samples import Samples


def prepare(samples: Samples, *, keep_outliers: bool) -> tuple[Samples, Samples]:
    """The rows that are used, with every column; and the same with the columns that can be fitted."""
    fewest = GUIDED.prepare.fewest_rows
    for table in samples.environments:
        if table.n < fewest:
            raise TableError(f"The guided method needs {fewest} rows, and {table.label} has {table.n}.")
    used = samples if keep_outliers else without_outliers(samples)
    return used, without_flat_columns(used)
