"""Independent tasks on many processes or machines, through joblib."""

import numbers
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from diffsep.errors import OptionError, import_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 5
_SECONDS_PER_WORKER = 4  # about twice what a new process needs to import the libraries
_MOST_UNASKED_WORKERS = 8  # each holds a copy of the data


def distribute(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Result]:
    """Like `map`, on `jobs` workers (-1: one per core), or on the Dask cluster at `scheduler`.

    With neither, joblib's own configuration decides.
    """
    import joblib

    with _backend(jobs, scheduler):
        # The multiprocessing backend hands back nothing until all is done. loky's processes do.
        backend = None if joblib.parallel.get_active_backend()[0].supports_return_generator else "loky"
        run = joblib.Parallel(n_jobs=jobs and int(jobs), backend=backend, return_as="generator")
        yield from run(joblib.delayed(function)(item) for item in items)


def worker_count(jobs: int | None, scheduler: str | None) -> int:
    """How many tasks `distribute` runs at once."""
    import joblib

    with _backend(jobs, scheduler):
        return int(joblib.effective_n_jobs(jobs))


def paying_jobs(seconds: float) -> int | None:
    """The workers worth starting for so much work. None leaves it to joblib, if that was set up."""
    import joblib

    jobs = min(joblib.cpu_count(), _MOST_UNASKED_WORKERS, int(seconds / _SECONDS_PER_WORKER))
    is_set_up = joblib.parallel.get_active_backend()[1] is not None or joblib.effective_n_jobs(None) > 1
    return None if is_set_up or jobs < 2 else jobs


@contextmanager
def _backend(jobs: int | None, scheduler: str | None) -> Iterator[None]:
    import joblib

    if jobs is not None and (not isinstance(jobs, numbers.Integral) or jobs == 0):
        raise OptionError(f"jobs must be a positive whole number, or -1 for every core, not {jobs!r}.")
    if scheduler is None:
        yield
        return
    try:
        client = import_extra("distributed", "dask").Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise OptionError(f"No Dask scheduler answers at {scheduler!r}: {error}") from error
    with client, joblib.parallel_config(backend="dask"):
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise OptionError(
                f"The Dask scheduler at {scheduler!r} has no workers. Start some first."
            ) from None
        yield
