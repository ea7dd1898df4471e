"""Writes GarmentCode patterns for the tests, in centimetres."""

import json

SQUARE = [[0, 0], [20, 0], [20, 20], [0, 20]]


def panel(vertices=SQUARE, translation=(0, 0, 0), rotation=(0, 0, 0), curvature=None):
    """`curvature` is that of the first edge."""
    edges = [{"endpoints": [k, (k + 1) % len(vertices)]} for k in range(len(vertices))]
    if curvature:
        edges[0]["curvature"] = curvature
    return {"vertices": vertices, "edges": edges, "translation": translation, "rotation": rotation}


def pattern(stitches=(), **panels):
    """Each stitch is a panel and an edge, and then another."""
    sides = [[{"panel": a, "edge": i}, {"panel": b, "edge": j}] for a, i, b, j in stitches]
    return json.dumps(
        {"pattern": {"panels": panels, "stitches": sides}, "properties": {"units_in_meter": 100}}
    )
