"""A linear program as a file that the peers read: minimise {name: cost} subject to rows."""

from typing import NamedTuple


class ProgramFile(NamedTuple):
    name: str
    text: str
    objective: dict


def _generate_lp_lines(objective, rows, free, at_least_one):
    def format_sum(terms):
        return "\n".join(f" {'-' if c < 0 else '+'} {abs(c)} {v}" for v, c in terms.items() if c)

    yield from ("Minimize", f" obj: {format_sum(objective)}", "Subject To")
    yield from (
        f" {row}: {format_sum(terms)} {sense} {bound}"
        for row, (terms, sense, bound) in rows.items()
    )
    bounds = [*(f" {name} free" for name in free), *(f" 1 <= {name}" for name in at_least_one)]
    yield from [*(["Bounds", *bounds] if bounds else []), "End"]


def _generate_mps_lines(objective, rows, free, at_least_one):
    senses, columns, separator = {"<=": "L", ">=": "G", "=": "E"}, {}, " " * 14
    for row, (terms, *_) in {"obj": [objective], **rows}.items():
        for name, coefficient in terms.items():
            columns.setdefault(name, []).extend(
                [separator.join(["", name, row, str(coefficient)])] if coefficient else []
            )
    yield from ("NAME problem", "ROWS", f" N{separator}obj")
    yield from (f" {senses[sense]}{separator}{row}" for row, (_, sense, _) in rows.items())
    yield from ("COLUMNS", *(line for column in columns.values() for line in column), "RHS")
    yield from (
        separator.join(["", "rhs", row, str(bound)]) for row, (*_, bound) in rows.items() if bound
    )
    yield from ("BOUNDS", *(f" FR bound{separator}{name}" for name in free))
    yield from (*(f" LO bound{separator}{name}{separator}1" for name in at_least_one), "ENDATA")


def format_program(objective, rows, free=(), at_least_one=()):
    """Format `rows` of (terms, sense, bound). Variables are nonnegative unless they are `free`.

    SoPlex reads long rows of the LP format in quadratic time, and refuses long lines of MPS.
    """
    named_rows = {f"r{i}": row for i, row in enumerate(rows) if any(row[0].values())}
    is_short = all(
        coefficient.denominator < 10**40 for terms, _, _ in rows for coefficient in terms.values()
    )
    name, generate_lines = (
        ("problem.mps", _generate_mps_lines) if is_short else ("problem.lp", _generate_lp_lines)
    )
    return ProgramFile(
        name, "\n".join([*generate_lines(objective, named_rows, free, at_least_one), ""]), objective
    )
