"""How the exact functions receive their model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from diffsep.errors import ModelError, listing
from diffsep.model.model import Model, ModelLike

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Call(NamedTuple):
    """A question that was put to a public function, and its answer."""

    function: Callable[..., Any]
    model: Model
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    result: Any


# While this holds a list, the outermost calls are added to it. A witness reports them.
_calls: ContextVar[list[Call] | None] = ContextVar("calls", default=None)


@contextmanager
def recording(calls: list[Call] | None) -> Iterator[None]:
    outer = _calls.set(calls)
    try:
        yield
    finally:
        _calls.reset(outer)


def on_any_model(
    function: Callable[Concatenate[Model, Arguments], Result],
) -> Callable[Concatenate[ModelLike, Arguments], Result]:
    """Let a public function take, as its model, whatever `Model.load` does."""

    @wraps(function)
    def loading(model: ModelLike, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        loaded = exact_model(model)
        if (calls := _calls.get()) is None:
            return function(loaded, *args, **kwargs)
        with recording(None):
            result = function(loaded, *args, **kwargs)
        calls.append(Call(function, loaded, args, kwargs, result))
        return result

    return loading  # type: ignore[return-value]


def exact_model(source: ModelLike) -> Model:
    """Load a model, and refuse what the exact functions would otherwise ignore."""
    model = Model.load(source)
    if model.misread:
        raise ModelError(
            f"Exact answers do not cover a gain or sensor noise, as on {listing(model.misread)}. Write the "
            "reading as a node of its own, such as X [latent]; X -> reading [beta=1, beta2=2.5]."
        )
    return model
