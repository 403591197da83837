"""Peers for the enumerations: loops on moocore and on Qhull in floats, and the exact solver lrs."""

import math
import re
import subprocess

import moocore
import numpy as np
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, HalfspaceIntersection, QhullError

from tests.benchmarks.timing import get_cpu_time

TIMEOUT = 4
"""The number of seconds after which a peer is stopped, and its time becomes a lower bound."""


def compute_terms(likelihood, loss):
    """Return the risk terms by outcome, action and parameter."""
    return np.array(likelihood, dtype=float).T[:, None] * np.array(loss, dtype=float).T


def select_undominated_points(points):
    return np.flatnonzero(moocore.is_nondominated(points))


def select_vertices(points):
    """Return the vertices of the hull, which Qhull needs in coordinates of its affine span."""
    if len(points) < 3:
        return np.arange(len(points))
    try:
        return ConvexHull(points).vertices
    except QhullError:
        basis, values, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
        basis = basis[:, values > 1e-10 * values[0]]
        if basis.shape[1] < 2:
            return np.array([basis.argmin(), basis.argmax()])
        return ConvexHull(basis, qhull_options="QJ").vertices


def select_admissible_vertices(points):
    """Return the vertices of the hull plus the orthant, which a projective map makes bounded."""
    indices = select_undominated_points(points)
    shifted = points[indices] - points.min(axis=0)
    shifted /= shifted.max() or 1
    images = shifted / (1 + shifted.sum(axis=1, keepdims=True))
    vertices = select_vertices(np.vstack([images, np.eye(points.shape[1])]))
    return indices[vertices[vertices < len(indices)]]


def accumulate_sums(likelihood, loss, select_points):
    """Add one outcome at a time, keeping `select_points`. Return the rules, or None on timeout."""
    deadline, layers = get_cpu_time() + TIMEOUT, []
    front = np.zeros((1, len(loss)))
    for terms in compute_terms(likelihood, loss):
        if get_cpu_time() > deadline:
            return None
        sums = (front + terms[:, None]).reshape(-1, len(loss))
        layers.append(np.divmod(indices := select_points(sums), len(front)))
        front = sums[indices]
    nodes, rules = np.arange(len(front)), []
    for actions, parents in reversed(layers):
        rules.append(actions[nodes])
        nodes = parents[nodes]
    return np.column_stack(rules[::-1])


def intersect_halfspaces(likelihood, loss, rule):
    """Return the vertices of the priors of `rule` by Qhull, from their Chebyshev centre."""
    terms = compute_terms(likelihood, loss)
    normals = (terms[np.arange(len(rule)), rule][:, None] - terms).reshape(-1, len(loss))
    normals = np.vstack([normals[(normals > 0).any(axis=1)], -np.eye(len(loss))])
    halfspaces = np.column_stack([normals[:, :-1] - normals[:, -1:], normals[:, -1]])
    halfspaces /= np.linalg.norm(halfspaces[:, :-1], axis=1, keepdims=True)
    constraints = np.column_stack([halfspaces[:, :-1], np.ones(len(halfspaces))])
    centre = linprog([0] * (len(loss) - 1) + [-1], constraints, -halfspaces[:, -1]).x[:-1]
    return HalfspaceIntersection(halfspaces, centre).intersections


def run_lrs(likelihood, loss, rule):
    """Return the time of lrs for the priors of `rule`, and their vertex count or None."""
    rows = [[int(i == j) for j in range(len(loss))] for i in range(len(loss))]
    for outcome, chosen in enumerate(rule):
        for action in range(len(loss[0])):
            pairs = zip(likelihood, loss, strict=True)
            row = [p[outcome] * (losses[action] - losses[chosen]) for p, losses in pairs]
            if min(row) < 0:
                scale = math.lcm(*(entry.denominator for entry in row))
                rows.append([entry * scale for entry in row])
    lines = [" ".join(map(str, [row[-1], *(x - row[-1] for x in row[:-1])])) for row in rows]
    text = "\n".join(["H-representation", "begin", f"{len(rows)} {len(loss)} rational", *lines])
    start = get_cpu_time()
    try:
        process = subprocess.run(
            ["lrs"],
            input=text + "\nend\n",
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
            check=True,
        )
    except subprocess.TimeoutExpired:
        return get_cpu_time() - start, None
    vertex_counts = re.findall(r"Totals: vertices=(\d+)", process.stdout)
    return get_cpu_time() - start, int(vertex_counts[-1])
