"""Mutation testing of certificates: a mutant may verify only if its claim is true."""

import copy
from random import Random

from finitedecision.checker import verify
from tests.oracles.certificates import is_true_claim
from tests.verification.samples import sample_certificate

DELETE = object()
KEYWORD_GROUPS = [
    ["all", "nonrandomized"],
    ["squared", "absolute"],
    ["dominates", "dominated", "equal"],
]


def walk_json(data, path=()):
    """Yield the path and the value of every node."""
    yield path, data
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield from walk_json(data[key], (*path, key))


def replace_node(data, path, new):
    """Return a copy of `data` with `new` at `path`, or without that node if `new` is DELETE."""
    if not path:
        return new
    data = copy.copy(data)
    if len(path) == 1 and new is DELETE:
        del data[path[0]]
    else:
        data[path[0]] = replace_node(data[path[0]], path[1:], new) if path[1:] else new
    return data


def list_replacements(old):
    if isinstance(old, bool):
        return [not old]
    if isinstance(old, int):
        return [old - 1, old + 1]
    if isinstance(old, list):  # A distribution stays valid only if several entries change.
        return [old[::-1], old[1:] + old[:1], old[1:], old + old[:1], ["1"] + ["0"] * len(old[1:])]
    if isinstance(old, dict) or old is None:
        return [None, ["0", "0"]]
    numbers = ["0", "1", "-1", "1/2", "2", "inf"]
    return next((group for group in KEYWORD_GROUPS if old in group), numbers)


def assert_only_true_mutants_verify(certificate, is_true=is_true_claim):
    rejected_count = 0
    for path, old in walk_json(certificate):
        if {"parameters", "outcomes", "actions"} & set(path[:-1]):
            continue
        for new in list_replacements(old):
            mutant = replace_node(certificate, path, new)
            result = verify(mutant)
            assert "checking stopped" not in str(result), (path, new)
            assert not result or new == old or is_true(mutant), (path, new, certificate)
            rejected_count += not result
    assert rejected_count


def assert_matches_brute_force(sample_claim, loss_kind):
    random = Random(f"{sample_claim.__name__} {loss_kind}")
    for i in range(12):
        certificate = sample_certificate(random, sample_claim, loss_kind)
        assert is_true_claim(certificate)
        assert verify(certificate), (verify(certificate), certificate)
        if i < 3:
            assert_only_true_mutants_verify(certificate)
