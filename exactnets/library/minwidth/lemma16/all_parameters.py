from pathlib import Path

from exactnets.trusted.base.validators import parse_boolean
from exactnets.trusted.specification.family import FamilyClaims
from exactnets.trusted.specification.family_library import load_library_text
from exactnets.trusted.specification.statement import Parameter, Statement


def load_text(as_printed: bool) -> str:
    if as_printed:
        return Path(__file__).with_name("as_printed.family").read_text(encoding="utf-8")
    return load_library_text("minwidth.lemma16")


STATEMENT = Statement(
    "The quantiser",
    "Lemma 16, for every M and every delta > 0. In (3), x lies in cell n and outside its gap.",
    [
        Parameter(
            "as_printed",
            parse_boolean,
            False,
            "build the stairs with delta itself, even where it exceeds 2^-M",
        )
    ],
    FamilyClaims(load_text),
)
