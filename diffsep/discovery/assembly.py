"""The frame that every method's result shares."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import diffsep
from diffsep.discovery.knowledge import Knowledge
from diffsep.discovery.result import DifferenceGraph, Source
from diffsep.equality.protocol import EqualityTest
from diffsep.model.model import Model
from diffsep.samples.samples import Samples

Subject = Samples | Model | EqualityTest


def empty_graph(subject: Subject, knowledge: Knowledge, settings: Mapping[str, Any]) -> DifferenceGraph:
    """A result that has no edges yet, but says what was analysed and how. Checks the knowledge's names."""
    knowledge.check_names(subject.variables)
    settings = dict(settings)
    if knowledge:
        settings["knowledge"] = dataclasses.asdict(knowledge)
    if isinstance(subject, Model):
        settings["model"] = subject.notation
    settings["version"] = diffsep.__version__
    if not isinstance(subject, Samples):
        sources, inputs = (
            (Source("env 1"), Source("env 2")),
            subject.inputs if isinstance(subject, Model) else (),
        )
        return DifferenceGraph(tuple(subject.variables), (), settings, sources, inputs=inputs)
    first, second = (Source(env.label, env.n, env.path) for env in subject.environments)
    settings |= subject.options
    scale = dict(zip(subject.variables, subject.moments.scale.tolist(), strict=True))
    return DifferenceGraph(
        subject.listed,
        (),
        settings,
        (first, second),
        notices=subject.notices,
        scales=tuple(scale[name] for name in subject.listed),
        transforms=subject.transforms,
        samples=subject,
    )
