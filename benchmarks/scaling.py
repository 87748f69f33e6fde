"""How time and memory grow when a scene is ten times the size."""

import workloads
from timing import duration, heading, peak_bytes, row, uncached

# The larger size, and the distinct faces that each unit of it brings.
WORKLOADS = {
    "5 million faces": (workloads.dense_mesh, 5_000_000, 1),
    "20,000 objects": (workloads.objects_on_a_floor, 20_000, 512),
    "2,000 rocks": (workloads.heaped_rocks, 2_000, 5_120),
    "50,000 shells": (workloads.many_shells, 50_000, 6),
    "100,000 instances of 10 meshes": (workloads.instances, 100_000, 0),
    "2,000 entries with like names": (workloads.like_names, 2_000, 0),
    "Parent chain 1,000 deep": (workloads.parent_chain, 1_000, 0),
}


def run(_options):
    heading("Workload", "A tenth of it", "All of it", "Growth", "Peak memory", "Per face")
    for name, (build, size, faces) in WORKLOADS.items():
        small = uncached(build(size // 10))
        task = build(size)
        large, peak = uncached(task), peak_bytes(task)
        per_face = f"{peak / (size * faces):.0f} B" if faces else ""
        growth = f"{large / small:.1f}x"
        row(name, duration(small), duration(large), growth, f"{peak / 1e6:,.0f} MB", per_face)
