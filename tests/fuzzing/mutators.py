"""Random mutations of JSON-like trees and of byte strings."""

from tests.verification.mutations import DELETE, replace_node, walk_json

MAX_NODE_COUNT = 300_000


def count_nodes(data):
    return sum(1 for _ in walk_json(data))


def mutate_tree(random, data, sample_value):
    """Delete, repeat, nest, copy or replace one node. `sample_value(old)` gives a replacement."""
    nodes = list(walk_json(data))
    if len(nodes) == 1:
        return data
    path, old = random.choice(nodes[1:])
    choice = random.random()
    if choice < 0.08:
        new = DELETE
    elif choice < 0.12:
        new = [old]
    elif choice < 0.22:
        new = random.choice(nodes[1:])[1]
    elif choice < 0.5 and isinstance(old, list):
        factor = min(random.choice([0, 2, 2, 30, 1000]), MAX_NODE_COUNT // count_nodes(old))
        new = old * factor
    else:
        new = sample_value(old)
    return replace_node(data, path, new)


def mutate_bytes(random, data, tokens):
    """Replace one slice of `data` by a token, a random byte, a repetition of it, or nothing."""
    start = random.randint(0, len(data))
    stop = start + random.choice([0, 1, 1, 3, 20])
    token = random.choice(tokens).encode()
    replacements = [b"", token, token, random.randbytes(1), data[start:stop] * 2]
    if random.random() < 0.03:
        replacements = [token[:20] * 20_000, data[start:stop] * 5_000]
    return data[:start] + random.choice(replacements) + data[stop:]
