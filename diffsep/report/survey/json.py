"""A survey as JSON, and back."""

from collections import Counter

import msgspec

from diffsep.discovery.result import Source
from diffsep.discovery.survey.result import Survey
from diffsep.files import located
from diffsep.notices import Notice
from diffsep.report.graph import stored as stored_graph
from diffsep.report.graph.json import converted, graph_document, graph_of, json_text
from diffsep.report.survey.stored import FORMAT, KIND, Condition, Document, Failure


def survey_json(survey: Survey) -> str:
    return json_text(
        Document(
            FORMAT,
            KIND,
            converted(survey.baseline, stored_graph.Environment),
            dict(survey.settings),
            tuple(Condition(name, graph_document(graph)) for name, graph in survey.items()),
            tuple(Failure(name, cause) for name, cause in survey.failed.items()),
            converted(survey.notices, tuple[stored_graph.Notice, ...]),
        )
    )


def survey_of(document: Document) -> Survey:
    """Raises msgspec's ValidationError if the parts of the document do not fit together."""
    if document.format != FORMAT:
        raise msgspec.ValidationError(f"there is no format {document.format}")
    names = [each.name for each in document.conditions] + [each.name for each in document.failed]
    for name, count in Counter(names).items():
        if count > 1:
            raise msgspec.ValidationError(f"the condition {name!r} is listed twice")
    graphs = {each.name: graph_of(each.graph) for each in document.conditions}
    paths = {source.path for graph in graphs.values() for source in graph.environments}
    return Survey(
        graphs,
        converted(document.baseline, Source),
        {each.name: each.cause for each in document.failed},
        document.settings,
        converted(document.notices, tuple[Notice, ...]),
        tuple(located(path) for path in paths if path),
    )
