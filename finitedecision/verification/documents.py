"""A certificate as a whole: its size, its digest and its unabridged text."""

import hashlib
import json
from collections.abc import Iterator
from typing import NamedTuple

from finitedecision.verification.budget import charge_steps, charge_work
from finitedecision.verification.errors import MAX_NESTING, check_limit
from finitedecision.verification.formatting import UNSAFE_PATTERN
from finitedecision.verification.parsing import JsonObject


class DocumentSize(NamedTuple):
    value_count: int
    character_count: int


def measure_document(data: object, path: str) -> DocumentSize:
    """Count the values in `data` and the characters of its strings, and limit its nesting."""
    nodes, value_count, character_count = [data], 0, 0
    for depth in range(MAX_NESTING + 1):
        containers = [node for node in nodes if isinstance(node, (list, dict))]
        check_limit(depth + bool(containers), MAX_NESTING, path, "levels of nesting")
        charge_steps(len(containers))
        nodes = []
        for container in containers:
            values = list(container.values()) if isinstance(container, dict) else container
            charge_work(2 * len(values))
            value_count += len(values)
            if set(map(type, values)) == {str}:
                character_count += sum(map(len, values))
            else:
                charge_work(10 * len(values))
                character_count += sum(len(value) for value in values if isinstance(value, str))
                nodes += values
    return DocumentSize(value_count, character_count)


def generate_canonical_json(data: object) -> Iterator[str]:
    """Yield ASCII JSON with sorted keys and no spaces, in chunks of at most one table row."""
    if isinstance(data, dict) and data:
        for i, key in enumerate(sorted(data)):
            yield ("," if i else "{") + json.dumps(key) + ":"
            yield from generate_canonical_json(data[key])
        yield "}"
    elif isinstance(data, list) and data and isinstance(data[0], list) and len(data[0]) > 20:
        for i, row in enumerate(data):
            yield "," if i else "["
            yield from generate_canonical_json(row)
        yield "]"
    else:
        yield json.dumps(data, sort_keys=True, separators=(",", ":"))


def compute_digest(sections: dict[str, JsonObject]) -> str:
    """Return the first 128 bits of the SHA-256 hash of the canonical JSON of `sections`."""
    digest = hashlib.sha256()
    for chunk in generate_canonical_json(sections):
        digest.update(chunk.encode())
    return digest.hexdigest()[:32]


def format_sections(sections: dict[str, JsonObject]) -> list[str]:
    """Return one line of JSON for each key of each of `sections`."""
    lines = (
        f"{name}.{key} = {json.dumps(value, ensure_ascii=False)}"
        for name, section in sections.items()
        for key, value in section.items()
    )
    return [UNSAFE_PATTERN.sub(lambda match: json.dumps(match[0])[1:-1], line) for line in lines]
