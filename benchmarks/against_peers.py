"""A whole evaluation with nothing cached, beside each peer."""

import bpy
import peers
import workloads
from timing import duration, heading, row, seconds, uncached

import scenecheck

WORKLOADS = {
    "One mesh, 500,000 quads": workloads.dense_mesh,
    "2,000 objects on a floor": workloads.objects_on_a_floor,
    "200 heaped rocks": workloads.heaped_rocks,
}


def run(options):
    rivals = {
        "bmesh script": lambda: peers.bmesh_script,
        "3D-Print Toolbox": peers.toolbox(options.toolbox),
        "FCL": peers.fcl,
    }
    heading("Workload", "Scene Check", *rivals, "Reading the arrays")
    ratios = {}
    for name, build in WORKLOADS.items():
        build()
        ours, cells = uncached(), []
        for rival, prepare in rivals.items():
            if action := prepare():
                theirs = seconds(action)
                ratios[name, rival] = theirs / ours
            cells.append(f"{duration(theirs)} ({theirs / ours:.1f}x)" if action else "")
        row(name, duration(ours), *cells, duration(seconds(peers.read_arrays)))
    after_an_edit()
    if options.chart:
        draw(ratios, options.chart)


def after_an_edit():
    workloads.objects_on_a_floor()
    first, ring = uncached(), bpy.data.objects["Ring.00777"]

    def move():
        ring.location.x += 0.01

    def reshape():
        ring.data.vertices[0].co.x += 0.001

    heading("The 2,000 objects, again", "Time", "Share of the first run")
    for name, edit in ("After moving one", move), ("After editing a vertex", reshape):
        # Blender brings its own data up to date before it draws the edit, and so before a click.
        again = seconds(scenecheck.evaluate, lambda: (edit(), bpy.context.view_layer.update()))  # noqa: B023
        row(name, duration(again), f"{again / first:.0%}")


def draw(ratios, path):
    from matplotlib.figure import Figure

    figure = Figure((7.5, 3.4), layout="constrained")
    axes = figure.subplots()
    labels = [f"{workload}: {rival}" for workload, rival in ratios]
    colours = [f"C{list(WORKLOADS).index(workload)}" for workload, _ in ratios]
    axes.bar_label(axes.barh(labels, ratios.values(), color=colours), fmt="%.1fx", padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlim=(0.5, 2 * max(ratios.values())))
    axes.set_xlabel("The peer's time over Scene Check's")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
