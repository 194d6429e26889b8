"""Writing a survey, or its ranking, by a file's name."""

from collections.abc import Iterable
from pathlib import Path

from diffsep.discovery.survey.result import Survey
from diffsep.files import FilePath, write_whole
from diffsep.report.saving import check_output, save


def save_survey(survey: Survey, path: FilePath, inputs: Iterable[FilePath]) -> None:
    """A name that ends in mechanisms.csv gets the ranking."""
    if Path(path).name.lower().endswith("mechanisms.csv"):
        check_output("survey", path, inputs)
        content = survey.to_text("mechanisms")
        write_whole(path, content.encode("ascii" if content.isascii() else "utf-8-sig"))  # a mark, for Excel
    else:
        save("survey", survey, path, inputs)
