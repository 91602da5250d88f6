"""A script: prints an FBX file's settings and its nodes' world matrices at each half frame."""

import json
import os
import sys

import ufbx

KEPT = []  # the binding crashes once any of its objects is freed


def kept(thing):
    KEPT.append(thing)
    return thing


def matrices(scene):
    nodes = [kept(node) for node in kept(kept(scene).nodes)]
    return {node.name: [[*column] for column in node.node_to_world] for node in nodes}


scene = kept(ufbx.load_file(sys.argv[1]))
settings, take = kept(scene.settings), kept(scene.anim)
rate = settings.frames_per_second
times = [half / rate / 2 for half in range(2 * round(take.time_end * rate) + 1)]
nodes = [kept(node) for node in kept(scene.nodes)]
found = {
    "unit": settings.unit_meters,
    "up": kept(kept(settings.axes).up).name,
    "rate": rate,
    "parents": {node.name: kept(node.parent).name for node in nodes if not node.is_root},
    "rest": matrices(scene),
    "poses": [matrices(ufbx.evaluate_scene(scene, take, time)) for time in times],
}
print(json.dumps(found), flush=True)
os._exit(0)
