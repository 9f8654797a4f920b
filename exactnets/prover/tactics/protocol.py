"""The protocol that every tactic implements, and the state that tactics share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, cast

from exactnets.prover.circuits.cone_of_influence import collect_sequent_cone
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.proof.steps import ProofSteps
from exactnets.prover.proof.tasks import Task
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.rules import Sequent

type TacticOutcome = ProofSteps | Counterexample | None
type TacticRun = Task[TacticOutcome]


class Tactic(Protocol):
    """A generator function that attempts one goal.

    It returns the goal's proof steps, a counterexample, or None to give up, which it should do at once where
    it does not apply. A counterexample is accepted only after exact evaluation.

    Every few milliseconds it yields the work done since its last yield. The unit is one elaboration step,
    about 25 microseconds. Work is counted and never timed, so that the same input gives the same certificate.
    The tactic that has reported the least work runs next, so one that is making progress may report less.

    It may add gates and lemmas to `context.proof`. Lemmas that no claim depends on are trimmed at the end.
    """

    def __call__(self, context: SolverContext, goal: Sequent, /) -> TacticRun: ...


class GoalProfile(NamedTuple):
    """The sorted `variables` of a goal's cone of influence, and their `kinds`."""

    variables: list[int]
    kinds: set[GateKind]


class SolverContext:
    """The state that all tactics share while they work on `goals`."""

    def __init__(self, proof: ProofBuilder, goals: Sequence[Sequent]) -> None:
        self.proof, self.goals, self.circuit = proof, goals, proof.problem.circuit
        self.last_successful_tactic: Tactic | None = None
        self.total_work = 0.0  # that portfolios have done on all goals
        self._shared: dict[object, object] = {}
        self._last_profile: tuple[Sequent, GoalProfile] | None = None

    @staticmethod
    def for_circuit(circuit: Circuit) -> SolverContext:
        """Return a context for single goals on a bare `circuit`. Its tactics must not need lemmas."""
        return SolverContext(ProofBuilder.for_circuit(circuit), ())

    def get_shared[T](self, factory: Callable[[SolverContext], T], anew: bool = False) -> T:
        """Return `factory(self)`, which is cached across goals and recomputed only if `anew`."""
        if anew or factory not in self._shared:
            self._shared[factory] = factory(self)
        return cast(T, self._shared[factory])

    def get_profile(self, goal: Sequent) -> GoalProfile:
        """Return the profile of `goal`, which is cached for the latest goal. Callers must not modify it."""
        if self._last_profile is None or self._last_profile[0] is not goal:
            variables = collect_sequent_cone(self.circuit, goal)
            self._last_profile = goal, GoalProfile(variables, {self.circuit.kinds[v] for v in variables})
        return self._last_profile[1]
