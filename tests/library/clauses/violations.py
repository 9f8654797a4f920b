"""Find every clause of a statement that an instance violates, without using any construction."""

import re
from typing import Any, NamedTuple

from exactnets import Certificate
from exactnets.importers.result_ids import resolve_result_id
from exactnets.prover.driver import discharge_goals
from exactnets.prover.outlines.outline import Outline
from exactnets.storage.serialization import to_json_value
from exactnets.trusted.checker import registry
from tests.support.paths import ROOT


class ResultInstance(NamedTuple):
    """A network, a witness and parameters, on which a statement can be posed."""

    network: Any = None
    witness: Any = None
    parameters: dict = {}

    def with_network(self, network):
        return self._replace(network=network)

    def with_witness(self, **witness):
        return self._replace(witness={**(self.witness or {}), **witness})

    def with_parameters(self, **parameters):
        return self._replace(parameters=self.parameters | parameters)

    def build_problem(self, id):
        statement = registry.load_statement(resolve_result_id(id))
        return statement.build_problem(
            statement.parse_parameters(self.parameters), self.network, to_json_value(self.witness)
        )


def normalise_clause_name(name):
    """Return `name` without its numbers, so that "cell 1" and "cell (2, 1)" are one clause."""
    return " ".join(re.findall(r"[A-Za-z]+", name))


def list_clauses(problem):
    return {normalise_clause_name(clause.name) for clause in [*problem.conditions, *problem.claims]}


def find_violated_clauses(problem):
    """Return the names of the clauses of `problem` that fail. Each claim is decided by a separate search."""
    violated = {
        normalise_clause_name(condition.name) for condition in problem.conditions if not condition.holds
    }
    for name in {claim.name for claim in problem.claims}:
        outline = Outline(problem)
        outline.proved_claims = {index for index, claim in enumerate(problem.claims) if claim.name != name}
        if discharge_goals(outline) is not None:
            violated.add(normalise_clause_name(name))
    return violated


def load_released_certificate(id, verdict="proved"):
    """Return the data of a released certificate for all parameters, in version 1 of the format."""
    directory = ROOT / "tests" / "released" / "certificates"
    return Certificate.load(directory / f"{id}.all-parameters.{verdict}.1.json.gz").data
