"""The sentences with which a result opens, and what its names and notices mean."""

import re

from diffsep.discovery.result import DifferenceGraph, Mechanism
from diffsep.errors import counted
from diffsep.notices import Notice

# These limit what the answer can mean, so they stand right below it.
_CAVEATS = ("cap", "few-rows", "few-columns", "fixed", "assumptions")
# These only say how the files were read. Every other notice changes the meaning, and is part of the result.
_ASIDES = (
    *("text", "one-table", "bookkeeping", "empty", "constant", "skipped", "unnamed", "no-header", "groups"),
    *("missing", "top", "related", "copies"),
)
_SHOWN_SETTINGS = ("oracle", "test", "estimator", "alpha")
_LAGGED = re.compile(r"(.+)\[t-(\d+)\]", re.DOTALL)


def lagged(graph: DifferenceGraph) -> dict[str, tuple[str, int]]:
    """Each name that stands for an earlier row of a variable, with that variable and the lag."""
    matches, names = map(_LAGGED.fullmatch, graph.variables), set(graph.variables)
    return {match[0]: (match[1], int(match[2])) for match in matches if match and match[1] in names}


def on_its_scale(graph: DifferenceGraph, name: str) -> str:
    scale = scale_of(graph, name)
    return f"{name} ({scale})" if scale else name


def scale_of(graph: DifferenceGraph, name: str) -> str:
    """Empty for a variable in its recorded units. A lagged copy has its variable's scale."""
    match = _LAGGED.fullmatch(name)
    return graph.transforms.get(name) or (graph.transforms.get(match[1], "") if match else "")


def rivals(graph: DifferenceGraph) -> dict[str, list[str]]:
    """For a variable whose only changes are ties or edges of unknown direction, the other ends of those.

    Any of them may be the one that changed, so none is shown as the target.
    """
    targets = {target for _, target in graph.directed}
    others: dict[str, list[str]] = {}
    for pair in (*graph.undirected, *((tie.source, tie.target) for tie in graph.unsettled)):
        for name, other in (pair, pair[::-1]):
            others.setdefault(name, []).append(other)
    return {
        each.variable: others[each.variable]
        for each in graph.mechanisms
        if set(each.changes) <= {"coefficients", "unsettled"}
        and each.variable in others
        and each.variable not in targets
    }


def what_changed(mechanism: Mechanism) -> str:
    return mechanism.message or ", ".join(mechanism.changes)


def _is_only_ranked(graph: DifferenceGraph) -> bool:
    is_unfitted = any(notice.kind in ("few-rows", "few-columns") for notice in graph.notices)
    return is_unfitted and graph.settings.get("method") == "guided"


def _moot(graph: DifferenceGraph) -> tuple[str, ...]:
    """Where no edges were sought, it does not matter which variables could have none."""
    return ("fixed",) * _is_only_ranked(graph)


def headline(graph: DifferenceGraph) -> str:
    variables = counted(len(graph.variables) - len(lagged(graph)), "variable")
    if _is_only_ranked(graph):
        return f"{len(graph.mechanisms) or 'None'} of {variables} changed"
    if graph.evidence:
        return f"{counted(len(graph.evidence), 'changed edge')} among {variables}"
    return f"No changed edge was found among {variables}"


def largest_change(graph: DifferenceGraph) -> str:
    """A sentence, or nothing if no mechanism changed."""
    for top in graph.mechanisms[:1]:
        if others := rivals(graph).get(top.variable):
            return f"Largest change: between {top.variable} and {', '.join(others[:3])}."
        return f"Largest change: {top.variable} ({what_changed(top).partition('; ')[0]})."
    return ""


def context(graph: DifferenceGraph) -> list[str]:
    """What was compared, and how."""
    lines = [
        f"Environment {index}: {source.label} ({counted(source.n, 'row')})"
        for index, source in enumerate(graph.environments, 1)
        if source.n is not None
    ]
    if "method" in graph.settings:
        chosen = (f"{key} {graph.settings[key]}" for key in _SHOWN_SETTINGS if graph.settings.get(key))
        lines.append(", ".join([f"Method: {graph.settings['method']}", *chosen]))
    return lines


def caveats(graph: DifferenceGraph) -> list[Notice]:
    return [notice for notice in graph.notices if notice.kind in set(_CAVEATS) - set(_moot(graph))]


def treatments(graph: DifferenceGraph) -> list[Notice]:
    """What was detected in the rows, and done about it."""
    return [notice for notice in graph.notices if notice.kind not in _CAVEATS + _ASIDES]


def asides(graph: DifferenceGraph) -> list[Notice]:
    return [notice for notice in graph.notices if notice.kind in _ASIDES + _moot(graph)]
