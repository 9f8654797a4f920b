"""Run a paper's lemmas under pytest, or any runner that treats `AssertionError` as a failure."""

from warnings import warn

from exactnets.api.lemma_files import check_file
from exactnets.api.result import Result
from exactnets.storage.files import PathLike

__all__ = ["assert_proved", "assert_refuted"]


def assert_proved(path: PathLike, /, *, timeout: object = None, **parameters: object) -> Result:
    """Return the result of the lemma file, or fail unless it is proved, with no failed step and no vacuous
    claim.
    """
    __tracebackhide__ = True
    result = check_file(path, timeout=timeout, **parameters)
    if not result or result.reasons or result.figures.get("vacuous"):
        raise AssertionError(f"expected a proof that follows its outline, but got {result!r}")
    for note in result.notes:  # the only possible note is that vacuity is undecided
        warn(f"{result.id}: {note}", stacklevel=2)
    return result


def assert_refuted(path: PathLike, /, *, timeout: object = None, **parameters: object) -> Result:
    """Return the result of the lemma file, or fail unless it is refuted."""
    __tracebackhide__ = True
    result = check_file(path, timeout=timeout, **parameters)
    if result.verdict != "refuted":
        raise AssertionError(f"expected a refutation, but got {result!r}")
    return result
