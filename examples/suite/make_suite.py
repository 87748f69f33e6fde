"""A task set and the outputs of two synthetic agents: python make_suite.py FOLDER

No model made these. Each output is a script that builds its task from boxes, with at most one
mistake planted in it. The right answer for each agent is under the task's `meta`.
"""

import argparse
import json
from pathlib import Path

from log_formats import FORMATS

NOTICE = "Synthetic: written by make_suite.py, not by an AI agent."
TIERS = ("L1_single", "L2_composite", "L3_complex")
# A stand, its size, and what is put on it.
FAMILIES = {
    "office": ("Desk", (1.4, 0.7, 0.75), "Book"),
    "kitchen": ("Counter", (1.8, 0.6, 0.9), "Tin"),
    "workshop": ("Bench", (1.6, 0.8, 0.85), "Toolbox"),
    "gallery": ("Plinth", (1.2, 0.5, 1.1), "Sculpture"),
    "bedroom": ("Dresser", (1.2, 0.5, 0.8), "Clock"),
    "shop": ("Display", (1.5, 0.6, 1.0), "Parcel"),
    "garden": ("Ledge", (1.6, 0.4, 0.5), "Planter"),
    "lounge": ("Sideboard", (1.8, 0.45, 0.7), "Speaker"),
    "school": ("Table", (1.3, 0.65, 0.7), "Folder"),
    "hall": ("Chest", (1.2, 0.5, 0.55), "Basket"),
    "lab": ("Trolley", (1.2, 0.6, 0.9), "Meter"),
    "store": ("Pallet", (1.2, 0.8, 0.15), "Carton"),
}
# What each agent does in each tier, family by family. `retry` raises once, and then passes.
PLANS = {
    "synthetic-a": (
        "pass bad_geometry pass wrong_size pass bad_geometry retry material pass pass "
        "script_error pass",
        "misplaced pass wrong_hierarchy overlap pass misplaced wrong_size pass wrong_hierarchy "
        "missing_dependency retry unreadable",
        "missing_object overlap lighting missing_object timeout overlap pass missing_object "
        "crash misplaced no_output script_error",
    ),
    "synthetic-b": (
        "pass pass pass wrong_size pass bad_geometry pass pass retry pass pass pass",
        "pass pass wrong_hierarchy pass pass misplaced pass material pass pass overlap pass",
        "missing_object pass lighting overlap pass overlap misplaced pass lighting misplaced "
        "pass missing_object",
    ),
}

HELPERS = """import bmesh
import bpy

objects = bpy.data.objects

def add(name, data, at):
    obj = objects.new(name, data)
    obj.location = at
    bpy.context.scene.collection.objects.link(obj)
    return obj

def box(name, size, at, material):
    shape, mesh = bmesh.new(), bpy.data.meshes.new(name)
    for vertex in bmesh.ops.create_cube(shape, size=1)["verts"]:
        vertex.co = [(c + lift) * s for c, lift, s in zip(vertex.co, (0, 0, 0.5), size)]
    shape.to_mesh(mesh)
    mesh.materials.append(bpy.data.materials.get(material) or bpy.data.materials.new(material))
    return add(name, mesh, at)

def lamp(name, at):
    add(name, bpy.data.lights.new(name, "POINT"), at).data.energy = 100
"""
CAMERA = 'add("Camera", bpy.data.cameras.new("Camera"), (0, -5, 2.5)).rotation_euler.x = 1.2'
SLIP = 'objects["{stand}"].dimension = 1'
SLIP_RAISES = "AttributeError: 'Object' object has no attribute 'dimension'"
MISTAKES = {
    "missing_object": 'objects.remove(objects["{item}_2"])',
    "bad_geometry": 'objects["{stand}"].data.flip_normals()',
    "wrong_size": 'for vertex in objects["{stand}"].data.vertices:\n    vertex.co.x *= 1.5',
    "misplaced": 'objects["{item}_1"].location.z += 0.1',
    "wrong_hierarchy": 'objects["{item}_2"].parent = None',
    "overlap": 'objects["{item}_2"].location.x = objects["{item}_1"].location.x + 0.1',
    "lighting": 'objects["Lamp_1"].data.energy = 0',
    "material": 'objects["{stand}"].data.materials.clear()',
    "missing_dependency": """wood = bpy.data.materials["Wood"]
wood.use_nodes = True
nodes, image = wood.node_tree.nodes, bpy.data.images.new("Grain", 1, 1)
image.source, image.filepath = "FILE", "//textures/grain.png"
texture = nodes.new("ShaderNodeTexImage")
texture.image = image
wood.node_tree.links.new(texture.outputs[0], nodes["Principled BSDF"].inputs[0])""",
    "script_error": SLIP,
    "retry": SLIP,
    "timeout": "import time\ntime.sleep(3600)",
    "crash": "import os\nos._exit(139)  # ends Blender as a crash would",
}


def design(family, level):
    """The task, and the steps that build it rightly."""
    stand, size, item = FAMILIES[family]
    prompt = f"A wooden {stand.lower()}, {size[0]} by {size[1]} by {size[2]} m"
    entries = [{"name": stand, "materials": ["Wood"], "dimensions": size}]
    steps = [HELPERS, f'box("{stand}", {size}, (0, 0, 0), "Wood")']
    if level > 0:
        items, lamps = 2 * level, 2 * level - 1
        prompt += f", with {items} painted {item.lower()} props on it"
        prompt += ", under " + ("a lamp" if lamps == 1 else f"{lamps} lamps")
        entries += [
            {"name": item, "count": items, "materials": ["Paint"], "parent": stand, "on": stand},
            {"name": "Lamp", "count": lamps, "type": "LIGHT", "light": {"energy": {"min": 50}}},
        ]
        steps += [
            f"for i in range({items}):\n"
            f"    at = (0.3 * i - 0.45, 0, {size[2]})\n"
            f'    prop = box(f"{item}_{{i + 1}}", (0.2, 0.15, 0.2), at, "Paint")\n'
            f'    prop.parent = objects["{stand}"]',
            f'for i in range({lamps}):\n    lamp(f"Lamp_{{i + 1}}", (i - 1, -1, 2.4))',
        ]
    if level > 1:
        prompt += ", on a stone floor with two stools in front"
        entries += [
            {"name": "Floor", "materials": ["Stone"]},
            {"name": "Stool", "count": 2, "on": "Floor", "in_front_of": stand},
        ]
        steps += [
            'box("Floor", (4, 4, 0.1), (0, 0, -0.1), "Stone")',
            'for x in -0.4, 0.4:\n    box("Stool", (0.35, 0.35, 0.45), (x, -0.9, 0), "Wood")',
        ]
    task = {"task_id": f"{family}-{level + 1}", "family": family, "prompt": prompt}
    return task | {"objects": entries}, [*steps, CAMERA]


def write_output(stem, family, steps, plan, log_format):
    """Writes one task's output and log. Returns what the suite should find."""
    answer = {"failure_type": None if plan in ("pass", "retry") else plan, "first_error_step": None}
    if plan == "unreadable":
        stem.with_suffix(".blend").write_text(NOTICE)
    if plan in ("no_output", "unreadable"):
        return answer
    log = [(code, None) for code in steps]
    suffix, as_text, holds_code = log_format
    if plan in MISTAKES:
        stand, _, item = FAMILIES[family]
        at = min(4, len(steps) - 1)
        error = SLIP_RAISES if MISTAKES[plan] == SLIP else None
        log.insert(at, (MISTAKES[plan].format(stand=stand, item=item), error))
        if error or (holds_code and plan not in ("timeout", "crash")):
            answer["first_error_step"] = at + 1
        if plan in ("script_error", "timeout", "crash"):
            del log[at + 1 :]
    script = steps if plan == "retry" else [code for code, _ in log]
    stem.with_suffix(".py").write_text("\n".join([f"# {NOTICE}", *script, ""]))
    stem.with_suffix(suffix).write_text(as_text(log, NOTICE))
    return answer


def write_suite(folder):
    tasks = []
    for agent in PLANS:
        (folder / agent).mkdir(parents=True, exist_ok=True)
    for level, tier in enumerate(TIERS):
        for position, family in enumerate(FAMILIES):
            task, steps = design(family, level)
            log_format = FORMATS[len(tasks) % len(FORMATS)]
            planted = {}
            for agent, plans in PLANS.items():
                stem, plan = folder / agent / task["task_id"], plans[level].split()[position]
                planted[agent] = write_output(stem, family, steps, plan, log_format)
            tasks.append(task | {"meta": {"synthetic": True, "tier": tier, "planted": planted}})
    (folder / "synthetic-tasks.jsonl").write_text("".join(json.dumps(t) + "\n" for t in tasks))
    return tasks


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print(f"Wrote {len(write_suite(folder))} tasks and their synthetic outputs to {folder}")
