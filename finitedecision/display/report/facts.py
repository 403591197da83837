"""The values that a report contributes to its JSON output."""

from finitedecision.display.terminology import apply_objective_sign
from finitedecision.problem.losses.objective import Objective
from finitedecision.solvers.admissibility.result import Admissibility
from finitedecision.solvers.minimax.result import Minimax


def make_utility_facts(objective: Objective, **losses: object) -> dict[str, object]:
    """Return the negative of each of `losses` for a utility problem, and nothing otherwise."""

    def orient_value(loss: object) -> object:
        if isinstance(loss, dict):
            return {key: orient_value(value) for key, value in loss.items()}
        return None if loss is None else apply_objective_sign(objective, loss)

    return {key: orient_value(loss) for key, loss in losses.items()} if objective.maximizes else {}


def select_attributes(result: object, *names: str) -> dict[str, object]:
    """Return the attributes `names` of `result`, by name."""
    return {name: getattr(result, name) for name in names}


def make_minimax_facts(solution: Minimax, objective: Objective) -> dict[str, object]:
    """Return the JSON values of a minimax `solution`."""
    facts = select_attributes(solution, "value", "lower", "rule", "prior", "exact")
    return facts | make_utility_facts(objective, expected_utility=solution.value)


def make_verdict_facts(verdict: Admissibility) -> dict[str, object]:
    """Return the JSON values of an admissibility `verdict`, with its witness."""
    names = ("rule", "admissible", "dominated_by", "priors", "exact", "hangs_on_tolerance")
    return select_attributes(verdict, *names) | {"moments": getattr(verdict, "moments", None)}
