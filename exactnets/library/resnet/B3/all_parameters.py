from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "resnet.B3",
    "Grid indicator functions, and their adjustment",
    "Definition B.3, for every grid in R^d whose intervals are longer than 2*delta, and every H >= 0. The "
    "last coordinate of the ResNet `indicator` is a grid indicator function: 0 outside the grid, and a level "
    "of its own on each cell's delta-interior. Its levels exceed H, and it lies from 0 to the top one. "
    "`adjust` then sends each level to any value in [-H, H], keeps 0, and stays in [-H, H].",
    dimensions=("d",),
)
