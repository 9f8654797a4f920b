from exactnets.trusted.specification.family import make_library_statement

TITLE = "A block of digits, by floors"
TEXT = (
    "Cut the first N*J binary digits of any x1 in [0, 1) into N blocks of J. Where x2 is n, a network of "
    "floors and ReLUs, of width 2N and depth 2, gives the number 0.d...d whose J digits are those of block n."
)
STATEMENT = make_library_statement("shen.floor_bits", TITLE, TEXT)
