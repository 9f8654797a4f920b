"""`Circuit.evaluate_cone` evaluates exactly the variables that its constraints depend on."""

from fractions import Fraction

import pytest

from exactnets import BadInput
from exactnets.trusted.kernel.circuit import Circuit


def test_cone_has_the_values_of_a_full_evaluation_and_no_other_gate():
    circuit = Circuit()
    x = circuit.add_input()
    hidden, _ = circuit.add_relu(x - 1), circuit.add_relu(x)
    n = circuit.add_input(integer=True)
    output = circuit.add_floor(circuit.add_product(hidden, n))
    point = [Fraction(5, 2), Fraction(3)]
    expected = {0: 1, 1: Fraction(5, 2), 2: Fraction(3, 2), 4: 3, 5: Fraction(9, 2), 6: 4}
    assert circuit.evaluate_cone(point, [output >= 0]) == expected
    assert circuit.evaluate_variables(point) == [*map((expected | {3: Fraction(5, 2)}).get, range(7))]
    with pytest.raises(BadInput, match="variable 4 is an integer"):
        circuit.evaluate_cone([Fraction(1), Fraction(1, 2)], [x >= 0])
