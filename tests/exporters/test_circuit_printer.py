import pytest

from exactnets.exporters.latex_syntax import LATEX
from exactnets.exporters.to_python import PYTHON
from exactnets.exporters.to_smt2 import SMT
from exactnets.trusted.kernel.circuit import GateKind


@pytest.mark.parametrize("language", [LATEX, PYTHON, SMT])
def test_each_language_defines_every_kind_of_gate(language):
    assert set(GateKind) - {GateKind.ONE, GateKind.REAL, GateKind.INTEGER} <= language.definitions.keys()
