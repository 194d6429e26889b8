"""A survey in the terminal."""

from rich.console import Group, RenderableType

from diffsep.discovery.survey.result import Survey
from diffsep.report.graph.summary import Style
from diffsep.report.graph.terminal import section_view
from diffsep.report.survey import summary
from diffsep.report.terminal import plain_text, text

_STYLE = Style("->", "--", most_names=3, most_rows=40)


def survey_view(survey: Survey) -> RenderableType:
    parts: list[RenderableType] = [text(f"{summary.headline(survey)}.", "bold")]
    parts += (text(line, "dim") for line in summary.context(survey))
    for section in summary.sections(survey, _STYLE):
        parts += ["", text(section.title, "bold"), *section_view(section)]
    return Group(*parts)


def survey_text(survey: Survey) -> str:
    return plain_text(survey_view(survey))
