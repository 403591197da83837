import random

from scipy.spatial import ConvexHull

from finitedecision.optimize.hulls import find_lower_hull


def test_lower_hull_matches_qhull():
    rng = random.Random(0)
    for _ in range(30):
        points = sorted((rng.randint(0, 6), rng.randint(0, 6)) for _ in range(15))
        # Qhull lists the vertices counterclockwise.
        vertices = [points[index] for index in ConvexHull(points).vertices] * 2
        start = vertices.index(points[0])
        assert find_lower_hull(points) == vertices[start : vertices.index(points[-1], start) + 1]
