"""A rung of the ladder, and the model that it is asked about."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

from ergmsym.claims.claim import Findings, judge
from ergmsym.claims.evidence import Outcome, Skipped, Statement, Trend
from ergmsym.dense.free_energy import DenseSolution
from ergmsym.engine.certified.number import Number
from ergmsym.model.measure import Measure
from ergmsym.model.models import BaseModel
from ergmsym.sparse.free_energy import Solution
from ergmsym.support.errors import LimitError, UnresolvedError


class Inapplicable(Exception):
    """Raised by a rung that cannot judge this model, with the reason and what it saw."""

    def __init__(self, reason: str, *trends: Trend) -> None:
        super().__init__(reason)
        self.trends = trends


@dataclass(frozen=True)
class Subject:
    """`answer` is what `solve` gave, or why it gave nothing. `measure` is None without n."""

    model: BaseModel
    answer: Solution | DenseSolution | UnresolvedError
    measure: Measure | None
    seed: int
    executor: Executor | None

    def solved(self) -> Solution | DenseSolution:
        if isinstance(self.answer, UnresolvedError):
            raise Inapplicable("`solve` established no value to compare with.")
        return self.answer

    def sparse(self, if_dense: str) -> tuple[Solution, Number]:
        """The sparse model's solution, and its finite supremum."""
        solution = self.solved()
        if isinstance(solution, DenseSolution):
            raise Inapplicable(if_dense)
        if solution.psi is None:
            raise Inapplicable(f"The supremum is +∞, along {solution.unbounded_along}.")
        return solution, solution.psi


@dataclass(frozen=True)
class Rung:
    name: str
    statement: str
    route: str
    findings: Callable[[Subject], Findings]

    def attempt(self, subject: Subject) -> Outcome | Skipped:
        stated = Statement(self.name, self.statement, self.route, source="")
        try:
            return judge(stated, self.findings(subject))
        except Inapplicable as reason:
            return Skipped(self.name, str(reason), reason.trends)
        except LimitError as error:
            return Skipped(self.name, f"Past a limit. {error}.")
        except UnresolvedError as error:
            return judge(stated, [], str(error))
