"""Writing a survey in the format that a file's name asks for."""

from functools import partial

from diffsep.report.saving import save

save_survey = partial(save, "survey")
