"""A survey: the default method on many conditions at once.

1. Read the tables, and choose the columns and their scales once.
2. Learn the shared parents from all the rows, and see which mechanisms agree with the baseline.
3. Explain each condition where it disagrees, against the baseline and the conditions that agree there.
4. Adjust the p-values of the whole survey together, and then finish each condition's result.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, TypeVar, Unpack

import numpy as np

import diffsep
from diffsep.compiled import serial_blas
from diffsep.discovery.guided.method import checked_settings
from diffsep.discovery.knowledge import Knowledge, KnowledgeSource
from diffsep.discovery.options import TableLike, lists_table_options
from diffsep.discovery.result import DifferenceGraph, Source
from diffsep.discovery.survey.condition import Case, Steps
from diffsep.discovery.survey.pairs import SharedBaseline, aligned, shared_scales
from diffsep.discovery.survey.rates import adjusted_p_values, least_p_value, share_of_alpha
from diffsep.discovery.survey.references import Focus, against_reference, focuses, has_pairs
from diffsep.discovery.survey.result import Survey
from diffsep.discovery.survey.sources import read_sources
from diffsep.errors import DiffsepError, TableError, counted, listing
from diffsep.files import located
from diffsep.notices import Notice
from diffsep.parallel import distribute, worker_count
from diffsep.progress import progress
from diffsep.samples.samples import Samples
from diffsep.tables.names import name_of
from diffsep.tables.options import TableOptions, checked_options, listed_names

Result = TypeVar("Result")


@lists_table_options
def survey(
    tables: TableLike = None,
    conditions: TableLike = None,
    *,
    baseline: object = None,
    alpha: float = 0.05,
    keep_outliers: bool = False,
    knowledge: KnowledgeSource = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    **table_options: Unpack[TableOptions],
) -> Survey:
    """Compare one baseline with many conditions, under one false discovery rate.

    Parameters
    ----------
    tables
        The baseline, if `conditions` are given. Otherwise all the tables: a folder, a list, a mapping from
        names to tables, or one table that `by` splits.
    conditions
        A mapping from names to tables, a list of files, or a folder.
    baseline
        The name of the baseline among all the tables, or its value of `by`. Of a list it is the first.
    alpha
        The false discovery rate among the edges of all the conditions together.
    keep_outliers, knowledge, seed
        As for `guided`.
    jobs, scheduler
        The number of worker processes (-1: one per core), or the address of a Dask scheduler. Neither
        changes the result.
    {table options}

    Returns
    -------
    Survey
        A mapping from each condition's name to its `DifferenceGraph`, with an overview. The conditions that
        could not be analysed are in its `failed`. With `by`, `groups` may name any number of conditions.

    Raises
    ------
    DiffsepError
        If the baseline or an option needs mending, or no condition can be analysed.

    Examples
    --------
    >>> from diffsep import Model
    >>> control, treated = Model.parse("X -> Y; W -> Y [changed]").sample(2000, seed=0)
    >>> result = survey(control[:1000], {"placebo": control[1000:], "drug": treated})
    >>> result["drug"].directed, result["placebo"].directed
    ({('W', 'Y')}, set())
    """
    settings, known = checked_settings(alpha, keep_outliers, seed), Knowledge.load(knowledge)
    given = table_options.pop("groups", None)
    groups, options = None if given is None else listed_names("groups", given), checked_options(table_options)
    if jobs is not None or scheduler is not None:
        worker_count(jobs, scheduler)  # a wrong address should fail before the tables are read
    sources = read_sources(tables, conditions, baseline, groups, options)
    with serial_blas():
        shared = SharedBaseline(sources.baseline)
        pairs, failed = aligned(sources, options, shared)
        run = _Run(jobs, scheduler, sources.failed | failed)
        run.require(pairs)
        steps = Steps(settings, known, shared_scales(list(pairs.values())))
        graphs = _graphs(run, steps, pairs, shared)
    settings = {key: value for key, value in settings.items() if key != "method"} | options
    settings |= {"baseline": sources.name} if "by" in options else {}
    settings |= {"groups": list(map(name_of, groups))} if groups else {}
    settings |= {"knowledge": asdict(known)} if known else {}
    inputs = tuple(map(located, sources.paths))
    return Survey(
        {label: replace(graph, inputs=inputs) for label, graph in graphs.items()},
        Source(sources.name, sources.baseline.n, sources.baseline.path),
        run.failed,
        settings | {"version": diffsep.__version__},
        sources.notices,
        inputs,
    )


@dataclass
class _Run:
    """Shares out one step for every condition, and notes those that fail."""

    jobs: int | None
    scheduler: str | None
    failed: dict[str, str]

    def each(
        self,
        description: str,
        step: Callable[..., Result],
        labels: Collection[str],
        arguments: Callable[[str], tuple[Any, ...]],
    ) -> Iterator[tuple[str, Result]]:
        """The arguments are made only as workers become free, since references take much memory."""
        labels = list(labels)
        outcomes = distribute(
            partial(_attempt, step), map(arguments, labels), jobs=self.jobs, scheduler=self.scheduler
        )
        with progress(description, len(labels)) as advance:
            for outcome, label in zip(outcomes, labels, strict=True):
                if isinstance(outcome, str):
                    self.failed[label] = outcome
                else:
                    yield label, outcome
                advance(1)

    def require(self, remaining: Collection[str]) -> None:
        if not remaining:
            cause = next(iter(self.failed.values()), "There is only the baseline.")
            raise TableError(f"No condition can be analysed. {cause}")


def _attempt(step: Callable[..., Result], arguments: tuple[Any, ...]) -> Result | str:
    try:
        with serial_blas():
            return step(*arguments)
    except DiffsepError as error:
        return str(error)
    except np.linalg.LinAlgError as error:
        return f"Its columns cannot be fitted: {error}."


def _graphs(
    run: _Run, steps: Steps, read: dict[str, Samples], shared: SharedBaseline
) -> dict[str, DifferenceGraph]:
    alpha, frames, pairs = steps.settings["alpha"], {}, {}
    for label, (frame, pair) in run.each("Preparing", steps.prepared, read, lambda label: (read.pop(label),)):
        frames[label], pairs[label] = frame, shared.put_into(pair)
    run.require(pairs)
    fitted = {label: pair for label, pair in pairs.items() if pair.can_fit}
    found = focuses(fitted, steps.knowledge, alpha)

    def local(label: str) -> Samples:
        return against_reference(pairs[label], found[label], pairs)

    suspect = [label for label, focus in found.items() if has_pairs(pairs[label], focus)]
    suspicions = dict(
        run.each("Explaining", steps.suspected, suspect, lambda label: (found[label], local(label)))
    )
    p_values = {label: each.p_values for label, each in suspicions.items()}
    adjusted = adjusted_p_values(p_values, found, pairs, alpha)

    def finished(labels: Collection[str], weight: float) -> dict[str, DifferenceGraph]:
        def arguments(label: str) -> tuple[Any, ...]:
            focus, frame, suspicion = found.get(label), frames[label], suspicions.get(label)
            case = Case(pairs[label], focus, local(label) if suspicion else None)
            frame = replace(frame, notices=(*frame.notices, *_notices(label, focus, pairs)))
            return case, frame, suspicion and suspicion.explanation, adjusted.get(label, {}), weight

        return {
            label: replace(graph, samples=replace(pairs[label], correction=correction))
            for label, (graph, correction) in run.each("Confirming", steps.concluded, labels, arguments)
        }

    graphs = finished([label for label in pairs if label not in run.failed], 1.0)
    run.require(graphs)
    # A stricter rate can only take away from a ranking, so the others are final.
    least = {label: least_p_value(graph) for label, graph in graphs.items()}
    if (weight := share_of_alpha(list(least.values()), alpha)) < 1:
        graphs |= finished([label for label in graphs if least[label] < 1], weight)
    return graphs


def _notices(label: str, focus: Focus | None, pairs: Mapping[str, Samples]) -> Iterator[Notice]:
    yield Notice("survey", f"The p-values are adjusted for a survey of {counted(len(pairs), 'condition')}.")
    if focus and focus.lenders:
        rows = sum(pairs[lender].sizes[1] for lender in focus.lenders)
        yield Notice(
            "reference",
            f"Edges were sought against the baseline and {counted(rows, 'more row')}, from conditions that "
            f"agree with it on the variables concerned: {listing(focus.lenders)}.",
        )
