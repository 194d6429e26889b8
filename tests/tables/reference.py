"""Clean tables, and what reading them must give."""

import numpy as np
import pandas as pd
import pytest

from diffsep.errors import DiffsepError
from diffsep.samples.loading import load_samples


def clean(seed, n=40, names=("Größe", "mass", "y")):
    """A chain of three variables, with four decimals. `mass` is in the thousands."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    middle = (1 + 2 * seed) * x + rng.normal(size=n)
    columns = [x, 900 * middle + 1500, middle + rng.normal(size=n)]
    return pd.DataFrame(dict(zip(names, columns, strict=True))).round(4)


def assert_holds(samples, first, second):
    """The samples hold just the numbers of these two frames."""
    assert samples.variables == tuple(sorted(first.columns))
    for rows, frame in zip(samples.rows, (first, second), strict=True):
        np.testing.assert_allclose(rows, frame[list(samples.variables)].to_numpy(float), rtol=1e-14)


def refusal(*tables, **options):
    with pytest.raises(DiffsepError) as raised:
        load_samples(*tables, **options)
    return str(raised.value)


def noticed(samples, kind):
    """The variables that notices of this kind name."""
    return {name for notice in samples.notices if notice.kind == kind for name in notice.variables}
