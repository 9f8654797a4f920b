"""Hints: a proof script for one sequent, which the elaborator expands into proof steps in order."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from exactnets.trusted.kernel.forms import AffineForm, Constraint, FormOrScalar
from exactnets.trusted.kernel.rules import Sequent

type Hint = (
    LemmaReference  # use the lemma, if its premises follow
    | OptionalLemma
    | int  # open this gate, with a case split if its phase is unknown
    | AffineForm  # open each gate that it reads
    | Split
    | Cut
    | Relax
    | Sequence[Hint]
    | Callable[[], Hint]  # called when the elaborator reaches it
)


class LemmaReference(NamedTuple):
    """A lemma with its `fact_index` in the proof, which is None if the lemma was not proved.

    A search that builds on the lemma treats `opaque_gates` as inputs. They default to the neurons that its
    conclusions read.
    """

    name: str
    sequent: Sequent
    fact_index: int | None
    opaque_gates: Collection[int] | None = None

    def get_fact_index(self) -> int:
        """Return `fact_index`, where the lemma is known to be proved."""
        if self.fact_index is None:
            raise LookupError(f"the lemma {self.name!r} was not proved, so it has no fact_index")
        return self.fact_index


class OptionalLemma(NamedTuple):
    """A lemma that the author did not name here.

    Gap filling skips it where it is unproved or inapplicable.
    """

    lemma: LemmaReference


class Split(NamedTuple):
    """A case split: `then` applies where `inequality` holds, and `otherwise` where it does not."""

    inequality: Constraint
    then: Hint = ()
    otherwise: Hint = ()


class Cut(NamedTuple):
    """The cases n <= k and n >= k + 1, where `n` is an integer combination of integer variables."""

    n: AffineForm
    k: int
    below: Hint = ()
    above: Hint = ()


class Relax(NamedTuple):
    """Derive y >= 0 and y >= z for each ReLU y = relu(z) that `gates` reads, with no case split."""

    gates: AffineForm


def _build_binary_search(
    make_split: Callable[[int, Hint, Hint], Hint], get_hints: Callable[[int], Hint], low: int, high: int
) -> Hint:
    """Return a lazy, balanced tree of splits whose leaves are `get_hints(low)` to `get_hints(high)`."""
    if low == high:
        return lambda: get_hints(low)
    middle = (low + high) // 2
    return lambda: make_split(
        middle,
        _build_binary_search(make_split, get_hints, low, middle),
        _build_binary_search(make_split, get_hints, middle + 1, high),
    )


def between_marks(form: AffineForm, marks: Sequence[FormOrScalar], hints: Callable[[int], Hint]) -> Hint:
    """Split `form` at increasing `marks`. `hints(i)` applies where marks[i - 1] <= form < marks[i]."""
    return _build_binary_search(
        lambda i, below, above: Split(form >= marks[i], above, below), hints, 0, len(marks)
    )


def each_value(n: AffineForm, low: int, high: int, hints: Callable[[int], Hint]) -> Hint:
    """Split on an integer `n` that is known to lie in [low, high]. `hints(k)` applies where n = k."""
    return _build_binary_search(lambda k, below, above: Cut(n, k, below, above), hints, low, high)
