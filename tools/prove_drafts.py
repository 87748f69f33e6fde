"""Holds Task from Scene to the open scene: it passes as it is, and no longer once it is changed."""

import random

import bpy
from mathutils import Matrix

import scenecheck
from scenecheck.operators.state import state_of

OWN_FAULTS = ("bad_geometry", "missing_dependency")


def errors(task):
    bpy.context.view_layer.update()
    findings = scenecheck.evaluate(task).findings
    return {(f.object, f.check) for f in findings if f.severity == "error"}


def unfaithful(path, seed=0):
    """What the task gets wrong, in words. The add-on must be registered. The scene is spoilt."""
    bpy.ops.scenecheck.task_from_scene(filepath=str(path))
    result = state_of(bpy.context.scene).result
    for finding in result.report.findings:
        if finding.severity == "error" and finding.failure_type not in OWN_FAULTS:
            yield f"its own task fails: {finding.message}"
    specs, objects = result.task.source["objects"], bpy.context.scene.objects
    free = [
        (specs[entry.index], obj)
        for entry, bodies in result.inspection.match.bodies.items()
        for body in bodies
        if _is_free(obj := objects.get(body.name))
    ]
    random.Random(seed).shuffle(free)
    for change, key, check in (
        (_move, "location", "location"),
        (_resize, "dimensions", "dimensions"),
        (_unparent, "parent", "parent"),
        (bpy.data.objects.remove, "name", "presence"),
    ):
        entry, obj = next((each for each in free if {key, key + "s"} & set(each[0])), (None, None))
        if obj:
            name = entry["name"] if check == "presence" else obj.name
            change(obj)
            if (name, check) not in errors(result.task):
                yield f"{change.__name__.strip('_')} of {name} is missed"


def _is_free(obj):
    """Nothing would put it back."""
    return obj and not (obj.library or obj.constraints or obj.animation_data)


def _move(obj):
    metres = 0.05 / bpy.context.scene.unit_settings.scale_length
    obj.matrix_world = Matrix.Translation((metres, 0, 0)) @ obj.matrix_world


def _resize(obj):
    obj.scale *= 1.2


def _unparent(obj):
    place = obj.matrix_world.copy()
    obj.parent = None
    obj.matrix_world = place
