"""Three shapes under three lights, for seeing a material where its own scene doesn't show it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..geometry.arrays import Array
from .rendering import render_view, temporary
from .views import Settings, View, Views

SIZE, SAMPLES = 256, 32
_NAME = "Scene Check Studio"
_CELLS = 96
"""Along each side of a shape: enough for displacement to show."""
_MOST_UV_MAPS = 8
_LOOK_DOWN: list[list[float]] = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 4], [0, 0, 0, 1]]
_LENS: Settings = {"": {"lens": 64.0, "sensor_width": 36.0}}
_SETTINGS: Settings = {
    "view_settings": {"view_transform": "Standard"},
    "render": {"dither_intensity": 0},
    "cycles": {"use_denoising": False},  # it would blur the fine grain that is being compared
}

Axes = tuple[Array, Array, Array]


def _plane(u: Array, v: Array) -> Axes:
    return 2 * u - 1, 2 * v - 1, 0 * u


def _sphere(u: Array, v: Array) -> Axes:
    around, up = (2 * u - 1) * np.pi, (v - 0.5) * np.pi
    return np.sin(around) * np.cos(up), np.sin(up), np.cos(around) * np.cos(up)


def _curved(u: Array, v: Array) -> Axes:
    """Folds that deepen downwards, as a curtain's do, so that it shades and reflects itself."""
    return 2 * u - 1, 2 * v - 1, (0.3 - 0.2 * v) * (np.cos(4 * np.pi * u + 2 * v) - 0.5)


SHAPES: dict[str, Callable[[Array, Array], Axes]] = {
    "plane": _plane,
    "sphere": _sphere,
    "curved": _curved,
}
LIGHTS = "soft", "side", "environment"
CONDITIONS = {f"{shape}_{light}": (shape, light) for shape in SHAPES for light in LIGHTS}


def studio_views() -> Views:
    views = tuple(View(name, "", _LOOK_DOWN, _LENS) for name in CONDITIONS)
    return Views(views, (SIZE, SIZE), SAMPLES, settings=_SETTINGS)


def render_material(material: Any, views: Views, folder: Path, device: str = "CPU") -> list[Path]:
    """Renders each condition to `folder`/<shape>_<light>.png, in a scene that is then removed."""
    for view in views.views:
        shape, light = CONDITIONS[view.name]
        with ExitStack() as undo:
            scene = temporary(undo, bpy.data.scenes, bpy.data.scenes.new(_NAME))
            _place(undo, scene, _mesh(undo, shape, material))
            _light(undo, scene, light)
            with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
                render_view(views, view, folder / view.file, device)
    return [folder / view.file for view in views.views]


def _place(undo: ExitStack, scene: Any, block: Any) -> Any:
    obj = temporary(undo, bpy.data.objects, bpy.data.objects.new(_NAME, block))
    scene.collection.objects.link(obj)
    return obj


def _mesh(undo: ExitStack, shape: str, material: Any) -> Any:
    side = _CELLS + 1
    uv = np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * 2), axis=-1).reshape(-1, 2)
    first = np.arange(side**2).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    corners = first + np.array([0, 1, side + 1, side])
    mesh = temporary(undo, bpy.data.meshes, bpy.data.meshes.new(_NAME))
    mesh.from_pydata(np.stack(SHAPES[shape](*uv.T), axis=1).tolist(), [], corners.tolist())
    mesh.shade_smooth()
    for name in list(dict.fromkeys(["UVMap", *_uv_names(material)]))[:_MOST_UV_MAPS]:
        mesh.uv_layers.new(name=name).uv.foreach_set("vector", uv[corners].astype("f4").ravel())
    mesh.materials.append(material)
    return mesh


def _uv_names(material: Any) -> Iterator[str]:
    """Its nodes may ask for a UV map by the name that it has on its own meshes."""
    for mesh in bpy.data.meshes:
        if material in mesh.materials.values():
            yield from mesh.uv_layers.keys()


def _light(undo: ExitStack, scene: Any, light: str) -> None:
    world = scene.world = temporary(undo, bpy.data.worlds, bpy.data.worlds.new(_NAME))
    # Left to choose, Cycles spends half a second on a map of this plain world.
    world.cycles.sampling_method, world.cycles.sample_map_resolution = "MANUAL", 256
    if world.node_tree is None:
        world.use_nodes = True
    nodes = world.node_tree.nodes
    colour = next(node for node in nodes if node.type == "BACKGROUND").inputs[0]
    if light == "environment":
        texture = nodes.new("ShaderNodeTexEnvironment")
        texture.image = _surroundings(undo)
        world.node_tree.links.new(texture.outputs[0], colour)
        return
    ambient, energy, spread, source = {
        "soft": (0.4, 1.5, 1.0, (-0.5, 0.6, 0.8)),
        "side": (0.02, 4.0, 0.05, (1.0, 0.2, 0.35)),
    }[light]
    colour.default_value = ambient, ambient, ambient, 1
    sun = temporary(undo, bpy.data.lights, bpy.data.lights.new(_NAME, "SUN"))
    sun.energy, sun.angle = energy, spread
    _place(undo, scene, sun).rotation_euler = Vector(source).to_track_quat("Z", "Y").to_euler()


def _surroundings(undo: ExitStack) -> Any:
    """Sky, ground and bright panes with hard edges, whose reflections show gloss."""
    width, height = 256, 128
    u, v = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    around, up = (0.5 - u) * 2 * np.pi, (v - 0.5) * np.pi
    x, y, z = np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)
    pixels = np.ones((height, width, 4), np.float32)
    pixels[..., :3] = np.where(y[..., None] > 0, (0.3, 0.5, 0.9), (0.25, 0.18, 0.1))
    panes = (z > 0) & (abs(abs(y - 0.3) - 0.14) < 0.11) & (abs(abs(x + 0.3) - 0.14) < 0.11)
    pixels[panes, :3] = 5, 4.5, 3.5
    pixels[x > 0.9, :3] = 3, 0.8, 0.3
    made = bpy.data.images.new(_NAME, width, height, float_buffer=True)
    image = temporary(undo, bpy.data.images, made)
    image.pixels.foreach_set(pixels.ravel())
    return image
