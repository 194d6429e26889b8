"""Where the rows break what LDiffPC and IDI assume. Those methods stay as published, and only say so."""

from collections.abc import Iterator

from diffsep.constants.guided import GUIDED
from diffsep.errors import counted, listing
from diffsep.notices import Notice
from diffsep.samples.copies import copied_rows
from diffsep.samples.counts import count_columns
from diffsep.samples.memory import in_time_order
from diffsep.samples.samples import Samples
from diffsep.samples.scales import choose_scales
from diffsep.samples.series import remembers
from diffsep.tables.cells import levels_of


def broken_assumptions(samples: Samples, *, is_linear: bool) -> tuple[Notice, ...]:
    """A notice for each. `is_linear` says whether the test assumes linear relations."""
    if samples.rows is None or samples.recorded is None:
        return ()
    dependent = [
        Notice("assumptions", f"This method assumes independent rows, but {cause}. {_ADVICE}", names)
        for cause, names in _dependence(samples)
    ]
    others = [
        Notice("assumptions", f"{cause}. {_ADVICE}", names) for cause, names in _misfit(samples, is_linear)
    ]
    return (*dependent, *others)


_ADVICE = "Its edges may be false. The guided method allows for this."


def _dependence(samples: Samples) -> Iterator[tuple[str, tuple[str, ...]]]:
    if copies := sum(len(copied_rows(samples, side)) for side in (0, 1)):
        yield f"the tables hold exact copies of {counted(copies, 'row')}", ()
    if samples.cluster is not None:
        yield f"they come in groups of {samples.cluster}", (samples.cluster,)
    elif samples.options.get("lags") != 0 and any(remembers(in_time_order(e)) for e in samples.environments):
        yield "each depends on those before it", ()


def _misfit(samples: Samples, is_linear: bool) -> Iterator[tuple[str, tuple[str, ...]]]:
    if names := tuple(_ignored_categories(samples)):
        yield f"Not adjusted for, and so possibly a hidden cause: {listing(names)}", names
    if not is_linear:
        return
    if names := samples.named(count_columns(samples)):
        yield f"This test assumes linear relations, but these columns hold counts: {listing(names)}", names
    elif names := samples.named(choose_scales(samples)[0]):
        yield (
            f"This test assumes linear relations, but another scale fits these better: {listing(names)}",
            names,
        )


def _ignored_categories(samples: Samples) -> Iterator[str]:
    assert samples.recorded is not None
    first = samples.recorded.tables[0]
    for name in (name for notice in samples.notices if notice.kind == "text" for name in notice.variables):
        if name in first.names:
            levels = levels_of(first.column(list(first.names).index(name)))[1]
            if 1 < len(levels) <= min(GUIDED.prepare.most_levels, first.n / 2):
                yield name
