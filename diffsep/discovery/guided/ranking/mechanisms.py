"""Gathering every finding, keeping those that pass their test, and ranking their variables."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.confirmation.edges import Change
from diffsep.discovery.guided.explanation import Explanation
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.discovery.guided.ranking.baseline import Columns
from diffsep.discovery.guided.ranking.findings import Finding, spread_size
from diffsep.discovery.guided.ranking.margins import burst_findings, column_findings, incident_findings
from diffsep.discovery.guided.ranking.regressions import Regressions
from diffsep.discovery.result import Mechanism
from diffsep.regression.multiplicity import benjamini_hochberg
from diffsep.samples.samples import Samples

# A finding, and its adjusted p-value where it has one.
Kept = tuple[Finding, float | None]
_RESTS = frozenset({"stuck", "unstuck", "switched off", "switched on"})
_NONE: frozenset[str] = frozenset()
# A kind of change that goes without saying beside any of these others.
_VIEW_OF = {
    "level": _RESTS,
    "spread": _RESTS,
    "intercept": frozenset({"level"}),
    "unstuck": frozenset({"stuck"}),
    "burst": frozenset({"noise", "spread", "level"}),
}
_USUAL_ORDER = {"coefficients": 0, "noise": 1, "intercept": 2}


def rank(
    samples: Samples,
    explanation: Explanation | None,
    changes: Mapping[Arrow, Change],
    alpha: float,
    weight: float = 1.0,
) -> tuple[Mechanism, ...]:
    """The variables whose own mechanism changed, the largest change first.

    Parameters
    ----------
    samples
        The prepared samples. Every numeric column that they recorded may be ranked, fitted or not.
    explanation
        The parents and nuisances; None where there were too few rows or columns to seek them.
    changes
        The confirmed changes of slope, by (parent, child). Those among the ties are ranked as unsettled.
    alpha
        The false discovery rate.
    weight
        The part of that rate which a survey leaves to this comparison.
    """
    with np.errstate(all="ignore"):  # empty and constant columns give NaN, which passes no test
        columns = Columns(samples) if samples.recorded is not None and samples.rows is not None else None
        kept: list[Kept] = []
        findings = list(_structural(samples, columns))
        regressions, copies = None, {}
        if explanation is not None:
            regressions = Regressions(samples, explanation, changes, _drift(columns), alpha)
            kept += regressions.of_coefficients()
            findings += [*regressions.of_nuisances(), *regressions.of_noises_and_intercepts()]
        if columns is not None and columns.is_short:
            findings += incident_findings(columns, alpha)
        elif columns is not None:
            fitted = np.array([bool(regressions and name in regressions.position) for name in columns.names])
            copied = columns.copied(np.flatnonzero(~fitted), np.flatnonzero(fitted))
            copies = {columns.names[copy]: columns.names[source] for copy, source in copied.items()}
            findings += (each for each in column_findings(columns, fitted) if each.variable not in copies)
            findings += burst_findings(columns, any(notice.kind == "outliers" for notice in samples.notices))
    is_series = samples.environments[0].steps is not None
    share = GUIDED.rank.series_alpha_share if is_series else GUIDED.rank.alpha_share
    share = 1 if columns is not None and columns.is_short else share
    kept += _significant(findings, share * weight, alpha)

    by_variable = defaultdict(list)
    for each in kept:
        by_variable[each[0].variable].append(each)
    joined = {
        samples.variables[k]
        for arrow in changes
        if explanation and arrow not in explanation.ties
        for k in arrow
    }
    rescaled = {finding.variable for finding, _ in kept if finding.kind == "gain"}
    gains = {
        name: samples.correction.gains.get(k) for k, name in enumerate(samples.variables) if name in rescaled
    }
    mechanisms = {
        name: _mechanism(own, regressions, name in joined, gains.get(name))
        for name, own in by_variable.items()
    }
    for copy, source in copies.items():
        if source in mechanisms:
            original = replace(mechanisms[source], intercept_shift=None)
            mechanisms[copy] = replace(original, variable=copy, message=f"a copy of {source}")
    return tuple(sorted(mechanisms.values(), key=lambda m: (-m.score, m.variable in copies, m.variable)))


def _drift(columns: Columns | None) -> dict[str, float]:
    if columns is None or not columns.is_serial:
        return {}
    return dict(
        zip(
            columns.names, np.nan_to_num(columns.drift / np.sqrt(columns.variances[0]), posinf=0), strict=True
        )
    )


def _structural(samples: Samples, columns: Columns | None) -> Iterator[Finding]:
    """What the preparation found: relations that hold in one table, and variances of zero in a summary."""
    size = spread_size((1, 0))
    for notice in samples.notices:
        for name in notice.variables if notice.kind == "related-in-one" else ():
            yield Finding(name, "relation", "exactly related to others in one table only", size)
    if columns is None:
        for name, side in samples.fixed.items():
            if name not in samples.entangled:
                kind = ("unstuck", "stuck")[side - 1]
                yield Finding(name, kind, f"{kind}: constant in table {side}", size)


def _significant(findings: Sequence[Finding], share: float, alpha: float) -> list[Kept]:
    tested = [finding for finding in findings if finding.p_value is not None]
    p_values = np.nan_to_num([finding.p_value for finding in tested], nan=1)
    adjusted = benjamini_hochberg(p_values / share, len(tested)).tolist()
    settled: list[Kept] = [(finding, None) for finding in findings if finding.p_value is None]
    return settled + [(finding, p) for finding, p in zip(tested, adjusted, strict=True) if p <= alpha]


def _mechanism(
    kept: Sequence[Kept], regressions: Regressions | None, is_joined: bool, gain: float | None
) -> Mechanism:
    findings = sorted((finding for finding, _ in kept), key=lambda finding: -finding.size)
    name, kinds = findings[0].variable, list(dict.fromkeys(finding.kind for finding in findings))
    # The parts of a regression add up. The other findings are further views of the same change.
    parts = [
        finding.size for finding in findings if finding.kind in (*_USUAL_ORDER, "memory", "unsettled", "gain")
    ]
    score = max(math.hypot(*parts), findings[0].size)
    findings = [each for each in findings if _VIEW_OF.get(each.kind, _NONE).isdisjoint(kinds)]
    mechanism = Mechanism(
        name,
        tuple(
            sorted(
                {finding.kind for finding in findings}, key=lambda kind: (_USUAL_ORDER.get(kind, -1), kind)
            )
        ),
        float(score),
        min((p for _, p in kept if p is not None), default=None),
        message="; ".join(dict.fromkeys(finding.words for finding in findings)),
    )
    if regressions is None or name not in regressions.position:
        return mechanism
    return replace(
        mechanism,
        noise_ratio=regressions.noise_ratio(name),
        intercept_shift=regressions.intercept_shift(name),
        scale_factor=gain or (regressions.scale_factor(name) if is_joined and "noise" in kinds else None),
    )
