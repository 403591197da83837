"""Fuzz target: mutated case files from the casebook and the manual, and random formulas."""

import re
import tomllib
from functools import cache
from pathlib import Path

import tomli_w

import finitedecision as fd
from tests.fuzzing.mutators import mutate_bytes, mutate_tree
from tests.verification.mutations import replace_node, walk_json

ROOT = Path(__file__).parents[2]
SPACES = [
    *("[0, 1]", "(0, 1)", "[0, 1/2]", "[-1, 1]", "[0, inf)", "[1, 0]", "[1/2, 1/2]", "simplex(3)"),
    *("[0, 1] × [0, 1]", "(0, 1] x simplex(2)", "simplex(1)", "simplex(7)", "simplex(1000000000)"),
    *([0, "1/2", 1], [[0, 1], [1, 0]], ["a", "b"], {"low": 0, "high": 1, "points": 21}),
    {"product": ["[0, 1] × [0, 1]", "simplex(3)"]},
]
VALUES = [
    *(0, 1, -1, 2, 40, 1000, 10**5, 10**30, 0.1, 0.333333333333333, 0.123456789012345, 1e308),
    *(float("inf"), float("nan"), True, False, "", "1/0", "1/3", "25%", "1e-400", "1e9999", "inf"),
    *("9" * 5000, "uniform", "missing.csv", "\0", "(0, 1)", "[0, 1/2 - √5/6) ∪ {1}", [], {}, [[]]),
    *({"polynomial": [0, 1, -1]}, {"text": "1/2"}, {"family": "beta", "a": 1, "b": "1/2"}),
    {"family": "mixture", "weights": [0.5, 0.5], "components": ["uniform", {"1/2": 1}]},
    {"family": "iid", "n": 5, "model": {"family": "multinomial", "n": 1, "categories": 3}},
    *SPACES,
]
CONSTANTS = ["0", "1", "2", "1/2", "1/3", "0.1", "-1", "30", "1000", "1e9999", "1e-400", "'a'"]
BINARY_OPERATORS = [*"++--**//^^<>", "<=", "==", "!=", "and", "or", "·"]
TEMPLATES = [
    *("abs({})", "min({}, {})", "max({}, {})", "sum([{}, {}])", "comb({}, {})", "factorial({})"),
    *("({} if {} else {})", "(not {})", "(-{})", "({})²", "({}, {})", "({})[{}]", "max({})"),
]
TOKENS = [*"[]{}()\"'=,.\n#^*/-", "theta", "θ[", "1e400", "inf", "2024-01-02", "[[claims]]\n"]


@cache
def load_corpus():
    texts = [path.read_text("utf-8") for path in sorted(ROOT.glob("cases/*.toml"))]
    for path in sorted(ROOT.glob("docs/*.md")):
        texts += re.findall(r"(?s)\.toml -->\n```toml\n(.*?)```", path.read_text("utf-8"))
    return list(map(tomllib.loads, texts))


@cache
def list_key_value_pairs():
    nodes = (node for case in load_corpus() for node in walk_json(case))
    return [(path[-1], value) for path, value in nodes if path and isinstance(path[-1], str)]


def generate_formula(random, variables, depth):
    if depth == 0 or random.random() < 0.15:
        return random.choice(variables if random.random() < 0.55 else CONSTANTS)
    operands = [generate_formula(random, variables, depth - 1) for _ in range(3)]
    if random.random() < 0.6:
        return f"({operands[0]} {random.choice(BINARY_OPERATORS)} {operands[1]})"
    return random.choice(TEMPLATES).format(*operands)


def generate_formula_case(random):
    """Return a case with random formulas for the likelihood, the loss, the target or the weight."""
    space = random.choice(SPACES[:3] + SPACES[7:9] if random.random() < 0.7 else SPACES)
    is_tuple = any(word in str(space) for word in ("simplex", "×", "[["))
    variables = ["theta[0]", "theta[1]"] if is_tuple else ["theta"]

    def sample_formula(*extra_variables):
        return generate_formula(random, [*variables, *extra_variables], random.randint(1, 4))

    probability = sample_formula() if random.random() < 0.3 else variables[0]
    model = {"parameters": space, "formula": [probability, f"1 - {probability}"]}
    if random.random() < 0.15:
        model |= {"formula": sample_formula("x"), "outcomes": [0, 1, 2], "normalize": True}
    actions = random.choice([[0, 1], [0, 1], [0, "1/2", 1], ["a", "b"], "[0, 1]"])
    loss = {"actions": actions, "formula": sample_formula("a")}
    if random.random() < 0.3:
        kind = random.choice(["squared", "absolute"])
        loss = {"kind": kind, random.choice(["target", "weight"]): sample_formula()}
    return {"model": model, "loss": loss}


def mutate_case(random, case):
    key, value = random.choice(list_key_value_pairs())
    if random.random() < 0.2:
        paths = [path for path, node in walk_json(case) if isinstance(node, dict)]
        return replace_node(case, (*random.choice(paths), key), value)
    candidates = [random.choice(VALUES)] * 3 + [value, generate_formula(random, ["theta"], 2)]
    return mutate_tree(random, case, lambda _: random.choice(candidates))


def generate_input(random):
    has_formulas = random.random() < 0.4
    case = generate_formula_case(random) if has_formulas else random.choice(load_corpus())
    for _ in range(random.choice([0, 0, 0, 1] if has_formulas else [1, 1, 2, 3])):
        case = mutate_case(random, case)
    content = tomli_w.dumps(case).encode()
    return mutate_bytes(random, content, TOKENS) if random.random() < 0.1 else content


def check_input(content, directory):
    """Require a case, or a library error whose message names the file."""
    path = directory / "case.toml"
    path.write_bytes(content)
    try:
        fd.load(path)
    except fd.FiniteDecisionError as error:
        message = str(error)
    else:
        return True
    assert "case.toml" in message, message
    return False
