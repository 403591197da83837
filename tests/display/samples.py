"""Sample problems and an HTML parser for the tests of reports, plots and notebook output."""

import random
from fractions import Fraction
from html.parser import HTMLParser
from pathlib import Path

import finitedecision as fd

CASES = Path(__file__).parents[2] / "cases"
MARKUP_TEXT = "<script>x</script> $\\frac{$ 5% & _a^#~ \x1b[31m\u202e\x00 θ 中 🙂"


def load_example_case():
    return fd.load(CASES / "binomial-two-point.toml")


def make_screening_problem():
    model = fd.Model(
        [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], ["well", "ill"], ["clear", "faint", "dark"]
    )
    return fd.Problem(model, [[0, 2], [3, 0]], ["wait", "treat"])


def make_markup_case(text=MARKUP_TEXT):
    """Return a small two-point case that has `text` in every label, name and title."""
    parameters, outcomes, actions = ([f"{kind}{i}{text}" for i in range(3)] for kind in "pxa")
    model = fd.Model([[1, 0, 0], ["1/4", "1/2", "1/4"], [0, 0, 1]], parameters, outcomes)
    problem = fd.Problem(model, [[0, 1, 4], [1, 0, 1], [4, 1, 0]], actions)
    priors = {text: ["1/2", 0, "1/2"]}
    rules = {f"good{text}": actions, f"_bad{text}": [actions[0], actions[0], actions[2]]}
    rules[f"*[1]{text}"] = [dict.fromkeys(actions, "1/3")] * 3
    claims = [{"text": text, "rule": f"good{text}", "admissible": False}]
    return fd.Case(problem, priors, rules, claims, text, text, text, variants={text: problem})


def make_random_problem(
    seed, parameter_count, outcome_count, action_count, loss_values=(0, 1, 2, 3)
):
    """Return a problem with many zeros and ties, its likelihood rows and its loss rows."""
    generator = random.Random(seed)
    rows = []
    for _ in range(parameter_count):
        weights = [generator.choice((0, 0, 1, 2, 5)) for _ in range(outcome_count)]
        weights[generator.randrange(outcome_count)] += 1
        rows.append([Fraction(weight, sum(weights)) for weight in weights])
    loss = [
        [generator.choice(loss_values) for _ in range(action_count)] for _ in range(parameter_count)
    ]
    return fd.Problem(fd.Model(rows), loss), rows, loss


class ParsedHtml(HTMLParser):
    """The tags and the text content of `markup`."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def find_tags(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def is_printable_text(text):
    return text.replace("\n", "").isprintable()
