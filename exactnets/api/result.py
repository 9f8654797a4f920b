"""`Result`: the public view of a checked verdict, or of an attempt that reached none."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import final

from exactnets.storage.serialization import Certificate, to_json_value
from exactnets.trusted.checker import registry
from exactnets.trusted.checker.verification import CheckedVerdict, ClaimViolation, Query
from exactnets.trusted.networks.network import Network

from .formatting import ProblemFormatter, format_failed_condition
from .measuring.notes import describe_measurement


def _describe_refutation(checked_verdict: CheckedVerdict) -> tuple[str, ...]:
    """Return the reasons of a refuted result, or no reasons for a proved one."""
    refutation, problem = checked_verdict.refutation, checked_verdict.query.problem
    if refutation is None:
        return ()
    if isinstance(refutation, ClaimViolation):
        return (ProblemFormatter(problem).format_violation(refutation),)
    if "at" in problem.figures:  # the member of a family at which a claim fails
        from .family_description import describe_family_refutation

        return (describe_family_refutation(refutation, problem.figures["at"]),)
    return (format_failed_condition(refutation),)


@final
class Result:
    """`verdict` is "proved", "refuted" or "unknown", and the result is true only when it is proved.

    A proof or a refutation has a `certificate`. `reasons` explain why a result is not proved. `notes` and
    `figures` give the further facts that a proof establishes.
    """

    remarks: tuple[str, ...] = ()  # notes on how the input was interpreted, for any verdict

    # The network, the parameters and the statement's text, after `release_claims` has discarded `query`.
    _released_query: tuple[Network | None, Mapping[str, object], str] = None, {}, ""

    def __init__(
        self, id: str, scope: str, query: Query | None = None, reasons: tuple[str, ...] = ()
    ) -> None:
        """Create an unknown result. Only `from_checked_verdict` creates a proved or refuted one."""
        self.id, self.scope, self.query, self.reasons = id, scope, query, reasons
        self.seconds = 0.0

    @staticmethod
    def from_checked_verdict(checked_verdict: CheckedVerdict) -> Result:
        query = checked_verdict.query
        result = Result(query.id, query.scope, query, _describe_refutation(checked_verdict))
        vars(result)["checked_verdict"] = checked_verdict
        return result

    @property
    def checked_verdict(self) -> CheckedVerdict | None:
        """The trusted checker's verdict. It is None if `id`, `scope` or `query` no longer matches it."""
        stored = vars(self).get("checked_verdict")
        if type(stored) is not CheckedVerdict or self.query is not stored.query:
            return None
        return stored if (self.id, self.scope) == (stored.query.id, stored.query.scope) else None

    @cached_property
    def _certificate(self) -> Certificate | None:
        checked_verdict = self.checked_verdict
        return None if checked_verdict is None else Certificate.from_checked_verdict(checked_verdict)

    @property
    def certificate(self) -> Certificate | None:
        return None if self.checked_verdict is None else self._certificate

    @property
    def origin(self) -> str | None:
        """The certificate's `origin` field, which says where its network came from. It is not checked."""
        data = self.certificate and self.certificate.data
        return str(data.get("origin", "user")) if isinstance(data, dict) else None

    @property
    def verdict(self) -> str:
        if self.checked_verdict is None:
            return "unknown"
        return "proved" if self.checked_verdict.refutation is None else "refuted"

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def release_claims(self) -> None:
        """Free the memory of the encoded claims, and keep `network`, `parameters` and `statement`."""
        self._released_query = self.network, self.parameters, self.statement
        self.query = None

    @property
    def network(self) -> Network | None:
        return self._released_query[0] if self.query is None else self.query.network

    @property
    def parameters(self) -> dict[str, object]:
        return dict(self._released_query[1] if self.query is None else self.query.parameters)

    @property
    def statement(self) -> str:
        return self._released_query[2] if self.query is None else self.query.statement.text

    @property
    def counterexample(self) -> Sequence[object] | None:
        """The input at which the network fails, as Fractions; None unless it is refuted at a point."""
        if self.checked_verdict is None:
            return None
        query, refutation = self.checked_verdict.query, self.checked_verdict.refutation
        if not isinstance(refutation, ClaimViolation):
            return None if refutation is None else refutation.point
        point = tuple(x.evaluate_at(refutation.values) for x in query.problem.x)
        if query.network is not None and query.network.kind in ("rnn", "brnn"):
            token_size = query.network.inputs
            return tuple(point[start : start + token_size] for start in range(0, len(point), token_size))
        return point

    @property
    def variables(self) -> dict[str, Fraction]:
        """The value of each of the claim's `integers` and `reals` at the counterexample, by name."""
        checked_verdict = self.checked_verdict
        if checked_verdict is None or not isinstance(violation := checked_verdict.refutation, ClaimViolation):
            return {}
        problem = checked_verdict.query.problem
        names = () if problem.lemma is None else (*problem.lemma.integers, *problem.lemma.reals)
        return {name: problem.forms[name].evaluate_at(violation.values) for name in names}

    def _describe_proof(self) -> tuple[dict[str, object], list[str]]:
        """Return the figures and the notes of a proved result. Any other result has none."""
        if not self or self.query is None:
            return {}, []
        problem = self.query.problem
        if "family" not in problem.figures:
            return problem.figures, [*problem.notes, *describe_measurement(self.query)]
        from .family_description import describe_family_proof

        return describe_family_proof(self.query)

    @property
    def figures(self) -> dict[str, object]:
        return dict(self._describe_proof()[0])

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self._describe_proof()[1], *self.remarks)

    @property
    def error_bound(self) -> Fraction | None:
        bound = self.figures.get("error_bound")
        return bound if isinstance(bound, Fraction) else None

    @cached_property
    def specification(self) -> object:
        """The claims that were checked, as a sympy formula."""
        from .specification import build_specification

        return None if self.query is None else build_specification(self.query.problem)

    def to_json(self) -> dict[str, object]:
        """Return the object that `--json` prints, with None for the certificate's path."""
        network = self.network
        return {
            **{name: to_json_value(value) for name, value in self.figures.items()},
            "id": self.id,
            "verdict": self.verdict,
            "scope": self.scope,
            "width": None if network is None else network.width,
            "depth": None if network is None else network.depth,
            "counterexample": to_json_value(self.counterexample),
            **({"variables": to_json_value(self.variables)} if self.variables else {}),
            "certificate": None,
            "seconds": round(self.seconds, 4),
            "reasons": list(self.reasons),
            "notes": list(self.notes),
        }

    def __getstate__(self) -> dict[str, object]:
        """Return the state for pickle and copy. The statement is code, so it is reloaded by its id."""
        state = {name: getattr(self, name) for name in ("id", "scope", "reasons", "remarks", "seconds")}
        if self.checked_verdict is not None:
            return state | {"checked_verdict": self.checked_verdict}
        query_fields = {} if self.query is None else self.query._asdict() | {"statement": None}
        return state | {"query": query_fields, "_released_query": self._released_query}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, query=None)
        if isinstance(checked_verdict := state.get("checked_verdict"), CheckedVerdict):
            self.query = checked_verdict.query
        elif isinstance(query_fields := state.get("query"), dict) and query_fields:
            query_fields["statement"] = registry.load_statement(query_fields["id"], query_fields["scope"])
            self.query = Query(**query_fields)

    def _repr_html_(self) -> str:
        from .summary import render_notebook_html

        return render_notebook_html(self)

    def __repr__(self) -> str:
        network = self.network
        shape = "" if network is None else f", width {network.width}, depth {network.depth}"
        return "\n  ".join([f"{self.id}: {self.verdict} ({self.scope}{shape})", *self.reasons, *self.notes])
