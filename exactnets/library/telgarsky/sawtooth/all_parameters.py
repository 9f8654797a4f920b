from exactnets.trusted.specification.family import make_library_statement

TITLE = "The sawtooth"
TEXT = (
    "A ReLU network of width 2 and depth k has 2^k pieces on [0, 1]. It is 0 and 1 in turn at the points "
    "j/2^k, and between them it is straight, with the slopes 2^k and -2^k in turn."
)
STATEMENT = make_library_statement("telgarsky.sawtooth", TITLE, TEXT)
