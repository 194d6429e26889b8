"""diffsep's default collider rule: for generic parameters, and with no Assumption 3, LDiffPC finds D's
skeleton and draws only arrows of D.
"""

from hypothesis import given

import diffsep as ds
from diffsep.claims.strategies import structures
from proofs_check.premises import with_a_triple
from proofs_check.verdicts import holds


@given(structures(max_nodes=7, changed_noise=True))
def test_holds(model):
    assert holds("conservative-colliders", model)


@given(with_a_triple)
def test_loses_no_arrow_under_assumption_3(model):
    assert ds.ldiffpc(model).directed == ds.ldiffpc(model, colliders="first").directed
