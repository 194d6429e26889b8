"""The public datasets, as they were published."""

import pytest

from diffsep.samples.loading import load_samples
from tests.tables.reference import noticed, refusal

TCELL = ["tcell/gene_exp_sarkar_naive.csv", "tcell/gene_exp_sarkar_act.csv"]
PBMC = {"by": "bulk_labels", "groups": ["Dendritic", "CD14+ Monocyte"]}


@pytest.mark.parametrize(
    ("files", "options", "variables", "sizes"),
    [
        (["wine/winequality-red.csv", "wine/winequality-white.csv"], {}, 12, (1599, 4898)),
        (["ovarian/apoptosis_1.csv", "ovarian/apoptosis_2.csv"], {}, 10, (83, 168)),
        (["sachs/1. cd3cd28.xls", "sachs/8. pma.xls"], {"transform": "log"}, 11, (853, 913)),
        (["penguins/penguins.csv"], {"by": "species", "groups": ["Adelie", "Gentoo"]}, 5, (151, 123)),
        (TCELL, {"transpose": True}, 60, (298, 377)),
        (["pbmc/10x_pbmc68k_reduced.h5ad"], PBMC, 757, (240, 129)),
    ],
)
def test_shapes(files, options, variables, sizes, real_data):
    samples = load_samples(*(real_data / file for file in files), **options)
    assert (len(samples.variables), samples.sizes) == (variables, sizes)


def test_t_cells_need_transposing(real_data):
    assert "--transpose" in refusal(*(real_data / file for file in TCELL))


def test_the_light_tunnel_needs_no_options(real_data):
    folder = real_data / "light_tunnel"
    samples = load_samples(folder / "uniform_reference.csv", folder / "uniform_t_ir_1_strong.csv")
    assert len(samples.variables) == 22
    assert len(samples.notices) == 4
    assert noticed(samples, "bookkeeping") == {"timestamp", "counter"}
    assert samples.notices[-1].variables == ("flag", "t_ir_1")
