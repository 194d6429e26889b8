"""Opening a saved result of either kind."""

import msgspec

from diffsep.discovery.result import DifferenceGraph
from diffsep.discovery.survey.result import Survey
from diffsep.errors import DiffsepError
from diffsep.files import FilePath, read_text
from diffsep.report.graph import stored as stored_graph
from diffsep.report.graph.json import graph_of
from diffsep.report.survey import stored as stored_survey
from diffsep.report.survey.json import survey_of


def load(path: FilePath) -> DifferenceGraph | Survey:
    """Read a result that was saved as JSON.

    It equals the one that was saved, but has no rows, and so no edge plots.

    Parameters
    ----------
    path
        The file to read.

    Returns
    -------
    DifferenceGraph or Survey
        The result that was saved.

    Raises
    ------
    DiffsepError
        If the file is damaged, is no saved result, or needs a later release.
    """
    try:
        content = msgspec.json.decode(read_text(path))
        header = content if isinstance(content, dict) else {}
        is_survey, version = header.get("kind") == stored_survey.KIND, header.get("format")
        latest = (stored_survey if is_survey else stored_graph).FORMAT
        if isinstance(version, int) and version > latest:
            raise DiffsepError(
                f"{path} has format {version}, but this diffsep reads {latest}. Upgrade diffsep."
            )
        # Not strict, to read "inf".
        if is_survey:
            return survey_of(msgspec.convert(content, stored_survey.Document, strict=False))
        return graph_of(msgspec.convert(content, stored_graph.Document, strict=False))
    except (msgspec.DecodeError, RecursionError) as error:
        raise DiffsepError(f"{path} is damaged, or is not a saved difference graph: {error}.") from error
