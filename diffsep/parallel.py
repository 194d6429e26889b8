"""Independent tasks on many processes or machines, through joblib."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TypeVar

from diffsep.errors import OptionError, import_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 5


def distribute(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    prefer: str | None = None,
) -> Iterator[Result]:
    """Like `map`, on `jobs` workers (-1: one per core), or on the Dask cluster at `scheduler`.

    With neither, joblib's own configuration decides. `prefer="threads"` suits tasks that release the GIL.
    """
    import joblib

    if jobs is not None and (not isinstance(jobs, int) or jobs == 0):
        raise OptionError(f"jobs must be a positive whole number, or -1 for every core, not {jobs!r}.")
    with ExitStack() as stack:
        if scheduler is not None:
            distributed = import_extra("distributed", "dask")
            try:
                stack.enter_context(distributed.Client(scheduler, timeout=_CONNECT_SECONDS))
            except (OSError, ValueError) as error:
                raise OptionError(f"No Dask scheduler answers at {scheduler!r}: {error}") from error
            stack.enter_context(joblib.parallel_config(backend="dask"))
        run = joblib.Parallel(n_jobs=jobs, return_as="generator", prefer=prefer)
        yield from run(joblib.delayed(function)(item) for item in items)
