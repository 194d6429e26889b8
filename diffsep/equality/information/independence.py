"""A second question for triples that equality leaves ambiguous: is the information zero in both?

Informations can be equal by accident, as they are given a collider in the paper's diamond. A set that makes
a pair independent in both environments d-separates it in both graphs. The later endpoint's parents are then
such a set too, so the conservative rule stays sound when only these sets are counted.
"""

from abc import abstractmethod

from diffsep.constants.neighbours import NEIGHBOURS
from diffsep.equality.protocol import Comparison, EqualityTest


class InformationTest(EqualityTest):
    """A test of equal dependence, which can also tell whether there is any."""

    measure = "information"
    symmetric = True

    @abstractmethod
    def independence_p_value(self, x: int, y: int, given: tuple[int, ...]) -> float:
        """Of the hypothesis that x and y are independent given the set, in both environments."""


class IndependentInBoth(EqualityTest):
    symmetric = True

    def __init__(self, test: InformationTest) -> None:
        self._test = test
        self.variables, self.largest_set = test.variables, test.largest_set
        self.seconds_per_test = test.seconds_per_test

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        return Comparison(
            min(1.0, NEIGHBOURS.strictness * self._test.independence_p_value(response, regressor, given))
        )
