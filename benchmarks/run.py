"""Time a whole evaluation beside its peers, in one run."""

import os
import tempfile
import time

USER_FOLDER = tempfile.TemporaryDirectory()
os.environ["BLENDER_USER_RESOURCES"] = USER_FOLDER.name

import peers  # noqa: E402
import workloads  # noqa: E402

import scenecheck  # noqa: E402
from scenecheck import evaluation  # noqa: E402


def seconds(action, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


for build in workloads.dense_mesh, workloads.objects_on_a_floor, workloads.heaped_rocks:
    build()
    ours, script = (
        seconds(lambda: (evaluation.forget(), scenecheck.evaluate())),
        seconds(peers.bmesh_script),
    )
    print(f"{build.__name__}: {ours:.3f} s, {script / ours:.1f}x the bmesh script")
print(f"heaped_rocks: {seconds(peers.fcl(), 1) / ours:.1f}x FCL")
