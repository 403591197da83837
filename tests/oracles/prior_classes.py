"""Random classes Γ of priors, with their vertices by brute force."""

import itertools

import finitedecision as fd
from tests.oracles.finite import make_unit_vectors


def enumerate_box_vertices(lower, upper):
    for free_index in range(len(lower)):
        for vertex in itertools.product(*zip(lower, upper, strict=True)):
            free_weight = 1 - sum(vertex) + vertex[free_index]
            if lower[free_index] <= free_weight <= upper[free_index]:
                yield (*vertex[:free_index], free_weight, *vertex[free_index + 1 :])


def sample_prior_class(oracle, kind):
    """Return a random `priors` argument of `minimax`, and the vertices of its class Γ."""
    if kind == "all":
        return None, make_unit_vectors(len(oracle.loss))
    priors = [oracle.draw_prior() for _ in range(oracle.generator.randint(1, 4))]
    if kind == "hull":
        return priors, priors
    lower, upper = ([end(weights) for weights in zip(*priors, strict=True)] for end in (min, max))
    return fd.prior_bounds(lower, upper), sorted(set(enumerate_box_vertices(lower, upper)))
