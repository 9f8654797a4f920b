"""Definition B.3: the grid indicator function of Section C. The statement appends the adjustment."""

from collections.abc import Sequence
from fractions import Fraction

from exactnets.builders.construction import Construction
from exactnets.builders.lowering import have_same_gates
from exactnets.builders.residual import ResidualBuilder
from exactnets.library.entry import LibraryEntry
from exactnets.library.resnet.definitions.grid import Knots, NestedValues, flatten_values, get_cell_names
from exactnets.library.resnet.steps.adjustment import Adjustment
from exactnets.library.resnet.steps.clauses import prove_plateaus
from exactnets.library.resnet.steps.indicator import GridIndicator
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.forms import between
from exactnets.trusted.networks.network import Network

ERRATA = [
    "Not every grid indicator function can be adjusted. Its levels must exceed H = max |h|, and it must "
    "never exceed its top level or fall below -H."
]


def _prove_adjusted(outline: Outline, knots: Knots, h: Sequence[Fraction]) -> None:
    """Prove the claims about z, the output of the adjustment that the statement applies to y."""
    net, outline = ResidualBuilder(1), outline.at("z")
    (y,), z = net.x, outline["z"]
    adjustment = Adjustment(net, 0, outline.problem.figures["levels"], h)
    facts = adjustment.prove_facts(outline, (), premises=between(-adjustment.g[0], y, adjustment.g[-1]))
    outline.claim("adjusted: zero", [facts.zero, z])
    for name, hint in zip(get_cell_names(knots), facts.levels, strict=True):
        outline.claim(f"adjusted: {name}", [hint, z])
    outline.claim("adjusted: the bound", [facts.bounded, z])


def adopt_network(
    network: Network | None, knots: Knots, values: NestedValues, delta: Fraction
) -> Construction:
    """Return the construction for `network`, or for the paper's indicator if it is None.

    The outline of the adjustment applies to any indicator, and that of the indicator to one with the same
    gates.
    """
    net, h = ResidualBuilder(len(knots)), flatten_values(values, knots)
    indicator = GridIndicator(net, knots, max(map(abs, h)), delta)
    reference = net.finish(indicator.output)
    probes: list[Vector] = []

    def write_outline(outline: Outline) -> None:
        if have_same_gates(reference, outline.problem.network):
            facts = indicator.prove_facts(outline)
            probes.extend(prove_plateaus(outline, facts, knots, delta))
            outline.claim("from -H to the top level", [facts.bounded, outline.y])
        _prove_adjusted(outline, knots, h)

    return Construction(network or reference, write_outline, probes=probes)


def build_construction(knots: Knots, values: NestedValues, delta: Fraction) -> Construction:
    return adopt_network(None, knots, values, delta)


LIBRARY_ENTRY = LibraryEntry(build_construction, ERRATA, adopt_network=adopt_network)
