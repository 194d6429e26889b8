"""These checks are themselves checked: when a clause or a rule is deleted, some property must fail."""

import inspect
import textwrap

import pytest
from hypothesis import Phase, given, settings

from diffsep.claims.facts.graphs import GraphFacts
from diffsep.graphs.meek import implied_arrows
from diffsep.separation.open_paths import _Search
from diffsep.separation.relevance import Relevance
from proofs_check.premises import decided_by, needing_clause, needing_rule
from proofs_check.test_definition_4 import is_not_separated
from proofs_check.test_lemma_3 import draws_what_every_equivalent_dag_has

# A clause, a function that states it, and the edit that deletes it there.
CLAUSE_MUTANTS = [
    ("2a", _Search._is_marked, "edge.differs or ", ""),
    ("2a", Relevance._definition_2, "if edge.differs", "if False"),
    ("2a", GraphFacts._relevant_paths, " | changed", ""),
    ("2b", Relevance.__init__, "_below_targets(model, reading.strict_ancestors)", "{}"),
    ("2b", Relevance._definition_2, "if node in self.below_target", "if False"),
    ("2b", GraphFacts._marks, "self._below_target[v] | ", ""),
    ("3.1", _Search.marked_in_the_basin, "if node in self.marks.above_target", "if False"),
    ("3.1", Relevance._definition_3, "if node in meeting and", "if False and"),
    ("3.1", GraphFacts._marks, "self._clause_1(v, given)", "0"),
    ("3.2", Relevance.is_joined, "bool(self._targets)", "False"),
    ("3.2", Relevance._definition_3, "if node not in meeting and", "if False and"),
    ("3.2", GraphFacts._marks, "self._clause_2(v, given)", "0"),
    ("3.3", _Search._is_marked, "marks.above_target", "()"),
    ("3.3", Relevance._definition_3, "if edge.target == end", "if False"),
    ("3.3", GraphFacts._marks, "self._clause_3(v, given)", "0"),
]
RULE_MUTANTS = [
    (1, "any((c, a) in arrows for c in beyond)", "False"),
    (2, "or precedes(a, b)", ""),
    (2, "or precedes(a, b)", "or precedes(b, a)"),
    (3, "(c, b) in arrows and (d, b) in arrows", "False"),
]


def mutate(monkeypatch, function, old, new):
    source, namespace = textwrap.dedent(inspect.getsource(function)), dict(function.__globals__)
    assert old in source, "the code has changed, so this mutant needs rewriting"
    exec(source.replace(old, new), namespace)
    monkeypatch.setattr(function, "__code__", namespace[function.__name__].__code__)


def assert_fails(strategy, check):
    with pytest.raises(AssertionError):
        settings(phases=[Phase.generate], report_multiple_bugs=False)(given(strategy)(check))()


@pytest.mark.parametrize(("clause", "function", "old", "new"), CLAUSE_MUTANTS)
def test_deleting_a_clause_is_caught(clause, function, old, new, monkeypatch):
    is_not_separated(decided_by()[clause][0])
    mutate(monkeypatch, function, old, new)
    assert_fails(needing_clause(clause), is_not_separated)


@pytest.mark.parametrize(("rule", "old", "new"), RULE_MUTANTS)
def test_deleting_or_reversing_a_rule_is_caught(rule, old, new, monkeypatch):
    needing_rule(rule).validate()  # lists the structures while the code is whole
    mutate(monkeypatch, implied_arrows, old, new)
    assert_fails(needing_rule(rule), draws_what_every_equivalent_dag_has)
