from pathlib import Path

from tests.oracles.finite import SAMPLE_MULTIPLIER

CASES = Path(__file__).parents[2] / "cases"
QUICK_CASE_PATHS = [
    path
    for path in sorted(CASES.glob("*.toml"))
    if path.stem != "two-arm-trial-size" or SAMPLE_MULTIPLIER > 1
]
"""The cases that tests check repeatedly. `.ci/run` checks every case once."""

SCREENING = """
[model]
parameters = ["well", "ill"]
outcomes = ["neg", "pos"]
likelihood = [[0.9, 0.1], ["1/4", "75%"]]

[loss]
actions = ["wait", "treat"]
table = [[0, 1.5], [10, 2]]

[priors]
usual = { well = 0.9, ill = 0.1 }

[rules]
follow = ["wait", "treat"]
defy = ["treat", "wait"]
"""

BINOMIAL = """
model = { family = "binomial", n = 1, parameters = [0, "1/2", 1] }
loss = { kind = "squared" }
"""

INTERVAL = """
model = { family = "binomial", n = 2 }
loss = { kind = "squared" }
"""

LIKELIHOOD = "θ,neg,pos\nwell,0.9,0.1\nill,0.25,0.75\n"
LOSS = "θ,wait,treat\nwell,0,1.5\nill,10,2\n"


def get_likelihood_rows(problem):
    return [list(problem.model.distribution(theta)) for theta in problem.parameters]


def get_loss_rows(problem):
    columns = range(len(problem.actions))
    return [[problem.loss.get_entry(i, j) for j in columns] for i in range(len(problem.parameters))]
