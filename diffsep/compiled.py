"""How kernels are compiled and spread over threads.

Kernels release the GIL and run on a plain thread pool in short calls. That keeps Ctrl-C prompt, and
compiles several times faster than numba's own parallel loops.
"""

import functools
import math
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from typing import Any, TypeVar, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from diffsep.errors import OptionError
from diffsep.progress import log

try:
    import numba
    from numba.core import event
    from numba.core.caching import FunctionCache
    from numba.extending import register_jitable
except ValueError as error:
    if "threads" not in str(error):
        raise
    raise OptionError("NUMBA_NUM_THREADS must be at least 1. Unset it to use every core.") from None

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

_PATIENCE_SECONDS = 8.0
_interpreted = [0.0]  # the seconds that kernels have run as plain Python


class _Cache(FunctionCache):  # type: ignore[misc]
    """Compiles anew where a crash or a full disk has left a file of the cache empty or cut short."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (EOFError, pickle.UnpicklingError):
            self.flush()
            return None

    def has_entries(self) -> bool:
        try:
            return bool(self._cache_file._load_index())
        except (EOFError, pickle.UnpicklingError):
            return False


def kernel(function: Function) -> Function:
    """Compile a function with numba on first use, and cache it on disk.

    The cache watches only the kernel's own file, so kernels that call each other share a file.
    """
    if numba.config.DISABLE_JIT:
        raise OptionError("NUMBA_DISABLE_JIT is set, but diffsep's kernels must be compiled. Unset it.")
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    try:
        compiled._cache = _Cache(function)  # what enable_caching does
    except RuntimeError:
        log.info("No folder is writable, so %s is compiled anew in each run.", function.__name__)
    return cast(Function, compiled)


def kernel_when(is_large: Callable[..., bool]) -> Callable[[Function], Function]:
    """Like `kernel`, for a function that can also run as plain Python, with the same result up to rounding.

    While it has never been compiled, it runs that way on arguments that are not large, so that a first small
    question is answered at once. A process that keeps asking, or has run any such kernel
    compiled, compiles it.
    """

    def decorate(function: Function) -> Function:
        compiled: Any = kernel(function)

        @functools.cache
        def is_stored() -> bool:
            return isinstance(compiled._cache, _Cache) and compiled._cache.has_entries()

        @functools.wraps(function)
        def run(*arguments: Any) -> Any:
            if (
                compiled.overloads
                or is_stored()
                or is_large(*arguments)
                or _interpreted[0] > _PATIENCE_SECONDS
            ):
                _interpreted[0] = math.inf
                return compiled(*arguments)
            started = time.thread_time()
            with np.errstate(all="ignore"):
                result = function(*arguments)
            _interpreted[0] += time.thread_time() - started
            return result

        return cast(Function, run)

    return decorate


def helper(function: Function) -> Function:
    """A plain function that kernels of the same file may call."""
    return cast(Function, register_jitable(error_model="numpy")(function))


def thread_count() -> int:
    """The number of cores, or NUMBA_NUM_THREADS where that is set."""
    return int(numba.config.NUMBA_NUM_THREADS)


def threaded(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on threads. Items are drawn only a few ahead, so they may be endless."""
    threads = thread_count()
    if threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(copy_context().run, function, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def serial_blas() -> AbstractContextManager[object]:
    """Hold BLAS to one thread, so that the last bits of a result do not depend on the thread count."""
    return cast(AbstractContextManager[object], _thread_pools().limit(limits=1, user_api="blas"))


@functools.cache
def _thread_pools() -> Any:
    return ThreadpoolController()


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause of a first run. numba compiles under one lock, so plain attributes are safe."""

    depth = 0
    started = 0.0

    def on_start(self, compilation: Any) -> None:
        if name := self._name(compilation):
            self.depth += 1
            if self.depth == 1:
                self.started = time.monotonic()
                log.warning("Compiling the kernel %r (first run only)...", name)

    def on_end(self, compilation: Any) -> None:
        if self._name(compilation):
            self.depth -= 1
            if self.depth == 0:
                log.warning("Compiled in %.1f s.", time.monotonic() - self.started)

    @staticmethod
    def _name(compilation: Any) -> str | None:
        function = compilation.data["dispatcher"].py_func
        return str(function.__name__).lstrip("_") if str(function.__module__).startswith("diffsep.") else None


event.register("numba:compile", _CompilationNotice())
