from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "resnet.F",
    "From a ResNet to a dense network",
    "Section F, for every ResNet on R^d with n blocks r <- r + v*relu(u.r + b) and dy outputs w.r + c. At "
    "any input, a dense network of width d + 1 and depth n + 2 gives the ResNet's value at the nearest "
    "point of [-N, N]^d. So the two are equal on the cube, and everywhere if the ResNet vanishes outside "
    "it.",
    dimensions=["d"],
)
