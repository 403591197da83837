"""Sets of priors Γ on a finite Θ: convex hulls, and componentwise bounds."""

from functools import cmp_to_key
from itertools import accumulate, compress
from operator import sub

from finitedecision.verification.arithmetic import (
    Row,
    Sum,
    compare_sums,
    compute_weighted_sum,
)
from finitedecision.verification.budget import (
    charge_memory,
    charge_work,
    check_memory,
    measure_bits,
)
from finitedecision.verification.errors import MAX_CELLS, MAX_PRIOR_VERTICES, check_limit, require
from finitedecision.verification.formatting import format_items, format_row
from finitedecision.verification.linear_algebra import reduce_vector
from finitedecision.verification.parsing import (
    parse_fields,
    parse_row,
    parse_table,
)


def reduce_distribution(distribution: Row) -> str:
    """Return a key of coprime numerators, which are equal exactly for equal distributions."""
    return " ".join(map(hex, reduce_vector(distribution.numerators)))


class PriorHull:
    """Γ as the convex hull of listed priors."""

    def __init__(self, data: object, length: int) -> None:
        (hull,) = parse_fields(data, "claim.priors", "hull")
        self.vertices = parse_table(hull, "claim.priors.hull", None, length)
        self.support_mask = [any(row.numerators[t] for row in self.vertices) for t in range(length)]
        self.description = f"the convex hull of {{{format_items(self.vertices, format_row)}}}"

    def check_members(self, priors: list[Row], path: str) -> None:
        """Require each of `priors` to be a listed prior."""
        listed_priors = set(map(reduce_distribution, self.vertices))
        for i, prior in enumerate(priors):
            message = "expected one of the priors in claim.priors.hull"
            require(reduce_distribution(prior) in listed_priors, f"{path}[{i}]", message)

    def list_vertices(self) -> list[Row]:
        return self.vertices


class PriorBounds:
    """Γ as the priors between componentwise bounds."""

    def __init__(self, data: object, length: int) -> None:
        raw_lower, raw_upper = parse_fields(data, "claim.priors", "lower", "upper")
        lower_row = parse_row(raw_lower, "claim.priors.lower", length)
        upper_row = parse_row(raw_upper, "claim.priors.upper", length)
        self.description = f"the priors between {format_row(lower_row)} and {format_row(upper_row)}"
        self.bits = sum(
            measure_bits([*row.numerators, row.denominator]) for row in (lower_row, upper_row)
        )
        charge_work(length, self.bits, self.bits // 2)
        charge_memory(4 * length, self.bits)
        self.denominator = lower_row.denominator * upper_row.denominator
        self.lower = [p * upper_row.denominator for p in lower_row.numerators]
        self.upper = [p * lower_row.denominator for p in upper_row.numerators]
        self.slack = self.denominator - sum(self.lower)
        pairs = zip(self.lower, self.upper, strict=True)
        self.support_mask = [bool(low or (self.slack and high)) for low, high in pairs]

    def check_member(self, prior: Row, path: str) -> None:
        numerators, q = prior
        charge_work(3 * len(numerators), self.bits, q.bit_length())
        for t, p in enumerate(numerators):
            is_in_bounds = self.lower[t] * q <= p * self.denominator <= self.upper[t] * q
            require(is_in_bounds, path, f"the mass of parameter {t} is outside the bounds")

    def check_members(self, priors: list[Row], path: str) -> None:
        for i, prior in enumerate(priors):
            self.check_member(prior, f"{path}[{i}]")

    def find_worst_prior(self, risks: list[Sum]) -> Row:
        """Start at the lower bounds, and assign the slack greedily to the largest `risks`."""
        masses, slack, sort_key = list(self.lower), self.slack, cmp_to_key(compare_sums)
        for t in sorted(range(len(risks)), key=lambda t: sort_key(risks[t]), reverse=True):
            masses[t] = min(self.upper[t], self.lower[t] + slack)
            slack -= masses[t] - self.lower[t]
        return Row(masses, self.denominator)

    def list_vertices(self) -> list[Row]:
        """Enumerate each vertex once, by depth-first search.

        At a vertex at most one coordinate, `free_index`, is strictly within bounds. Coordinates are
        assigned by decreasing width, so every branch that passes the tests contains a vertex.
        """
        widths = list(map(sub, self.upper, self.lower))
        order = sorted(compress(range(len(widths)), widths), key=widths.__getitem__, reverse=True)
        capacities = list(accumulate((widths[t] for t in reversed(order)), initial=0))[::-1]
        stack: list[tuple[int, int, int, int | None]] = [(0, self.slack, 0, None)]
        vertices: list[Row] = []
        while stack:
            depth, slack, upper_mask, free_index = stack.pop()
            charge_work(25, self.bits + len(widths))
            check_memory(len(stack), self.bits + len(widths))
            if free_index is None:
                is_feasible = 0 <= slack <= capacities[depth]
            else:
                is_feasible = 0 < slack < capacities[depth] + widths[free_index]
            if is_feasible and depth == len(order):
                charge_work(3 * len(widths), self.bits + len(widths))
                charge_memory(len(widths), self.bits)
                masses = [p + widths[t] * (upper_mask >> t & 1) for t, p in enumerate(self.lower)]
                if free_index is not None:
                    masses[free_index] += slack
                vertices.append(Row(masses, self.denominator))
                check_limit(len(vertices), MAX_PRIOR_VERTICES, "claim.priors", "vertices")
                check_limit(len(vertices) * len(masses), MAX_CELLS, "claim.priors", "coordinates")
            elif is_feasible:
                t = order[depth]
                stack.append((depth + 1, slack, upper_mask, free_index))
                stack.append((depth + 1, slack - widths[t], upper_mask | 1 << t, free_index))
                # If all remaining widths are equal and divide the slack, none can be free.
                if free_index is None and (slack % widths[t] or widths[t] != widths[order[-1]]):
                    stack.append((depth + 1, slack, upper_mask, t))
        return vertices


def check_prior_mixture(prior: Row, weights: Row, components: list[Row]) -> None:
    for t, p in enumerate(prior.numerators):
        mass = compute_weighted_sum(weights, [[(numerators[t], q)] for numerators, q in components])
        is_equal = compare_sums(mass, [(p, prior.denominator)]) == 0
        require(is_equal, f"witness.prior[{t}]", "the mass differs from that of the mixture")
