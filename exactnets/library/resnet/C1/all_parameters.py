from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "resnet.C1",
    "Step functions in any dimension, and density",
    "Proposition C.1, for every grid in R^d whose intervals are longer than 2*delta, and any values h[c] in "
    "[-H, H]. The last coordinate of the ResNet `step_function`, which has one neuron a block, is 0 outside "
    "the grid, equals h[c] on the delta-interior of cell c, and lies in [-H, H] everywhere. `approximant` "
    "applies it to the uniform grid on the unit cube, and meets the specification of density with dy = 1.",
    dimensions=("dx",),
)
