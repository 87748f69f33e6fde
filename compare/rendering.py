"""Reads the views of a goal, and renders any scene with them. Runs on Blender 3.6.

Renders are made in a temporary copy of the scene, so the scene's own settings are never touched.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from ..common.errors import SceneCheckError
from ..common.files import StrPath
from ..common.store import make_folder
from ..common.text import Text
from ..scene.units import metres_per_unit
from .cameras import camera_views, framed_views, is_unlit
from .contents import switch
from .settings import apply, scene_settings
from .views import Resolution, Settings, View, Views

_NAME = "Scene Check"
_FACTORY_SIZE, _FRAMED_SIZE = (1920, 1080), (512, 512)
"""A goal with no camera and the factory's resolution, such as an OBJ, never chose one."""
_SUNS = (3.0, (0.7, 0.2, 0.3)), (1.5, (1.2, 0, 3.8))
"""Strength and rotation: one from the front, and one for the sides that it leaves dark."""
_ALWAYS: Settings = {
    "render": {
        "engine": "CYCLES",
        "resolution_percentage": 100,
        "threads_mode": "AUTO",
        **dict.fromkeys(("use_compositing", "use_sequencer", "use_border", "use_stamp"), False),
        **dict.fromkeys(("use_multiview", "use_freestyle", "use_persistent_data"), False),
    },
    "render.image_settings": {
        "media_type": "IMAGE",
        "file_format": "PNG",
        "color_mode": "RGB",
        "color_depth": "8",
        "color_management": "FOLLOW_SCENE",
        "compression": 15,
    },
    # A time limit would make the picture depend on how busy the machine is.
    "cycles": {"time_limit": 0, "denoiser": "OPENIMAGEDENOISE"},
}


def read_views(samples: int | None = None, resolution: Resolution | None = None) -> Views:
    """The views of the open scene, which is the goal. The options replace its own values."""
    scene: Any = bpy.context.scene
    render = scene.render
    width, height = (
        max(side * render.resolution_percentage // 100, 4)
        for side in (render.resolution_x, render.resolution_y)
    )
    # A scene made for EEVEE never chose the 4,096 samples that Cycles starts with.
    own = scene.cycles.samples if render.engine == "CYCLES" else scene.eevee.taa_render_samples
    cameras = camera_views()
    size = (width, height) if cameras or (width, height) != _FACTORY_SIZE else _FRAMED_SIZE
    wanted = Views((), size, own).with_options(samples, resolution)
    return Views(
        views=tuple(cameras or framed_views(wanted.size)),
        size=wanted.size,
        samples=wanted.samples,
        frame=scene.frame_current,
        unit=metres_per_unit(scene),
        studio=is_unlit(),
        settings=scene_settings(scene),
    )


def render_views(views: Views, folder: StrPath, device: str = "CPU") -> list[Path]:
    """Renders the open scene to `folder`/render<K>.png. `device` is one of views.DEVICES."""
    return list(render_each(views, folder, device))


def render_each(views: Views, folder: StrPath, device: str = "CPU") -> Iterator[Path]:
    """As `render_views`, giving each file once it is whole."""
    folder = make_folder(Path(os.path.abspath(folder)))
    for view in views.views:
        render_view(views, view, folder / view.file, device)
        yield folder / view.file


def render_view(views: Views, view: View, path: StrPath, device: str = "CPU") -> None:
    data: Any = bpy.data
    with ExitStack() as undo:
        stage = _stage(undo, views)
        _use_device(undo, stage, device.upper())
        _place_camera(undo, stage, view, views.unit / metres_per_unit(stage))
        if views.studio:
            _light(undo, stage)
        # Afterwards Blender replays the keyframes of the context's scene, losing unkeyed changes.
        blank = temporary(undo, data.scenes, data.scenes.new(_NAME))
        draft = Path(path).with_name(f".{os.getpid()}-{Path(path).name}")
        undo.callback(draft.unlink, missing_ok=True)
        images = set(data.images)
        try:
            with bpy.context.temp_override(scene=blank, view_layer=blank.view_layers[0]):
                bpy.ops.render.render(scene=stage.name)
            result = next(image for image in data.images if image.type == "RENDER_RESULT")
            if result not in images:
                undo.callback(data.images.remove, result)
            result.save_render(str(draft), scene=stage)
            draft.replace(path)
        except (RuntimeError, OSError) as error:
            reason = str(error).strip().removeprefix("Error: ")
            text = Text("Can't render {view}: {reason}", view=view.name, reason=reason)
            raise SceneCheckError(text) from None


def load_view_transform() -> None:
    """Blender reads its colour tables when it first saves a render, and keeps them."""
    images = bpy.data.images
    with ExitStack() as undo, tempfile.TemporaryDirectory() as folder:
        pixel = temporary(undo, images, images.new(_NAME, 1, 1, float_buffer=True))
        pixel.save_render(os.path.join(folder, "pixel.png"))


def temporary(undo: ExitStack, collection: Any, block: Any) -> Any:
    undo.callback(collection.remove, block)
    return block


def _stage(undo: ExitStack, views: Views) -> Any:
    context: Any = bpy.context
    context.view_layer.update()
    stage = temporary(undo, bpy.data.scenes, context.scene.copy())
    stage.animation_data_clear()
    stage.timeline_markers.clear()
    layer = stage.view_layers.new(_NAME)
    _copy_visibility(context.view_layer.layer_collection, layer.layer_collection)
    for other in [other for other in stage.view_layers if other != layer]:
        stage.view_layers.remove(other)
    apply(stage, views.settings)
    apply(stage, _ALWAYS)
    stage.render.resolution_x, stage.render.resolution_y = views.size
    stage.cycles.samples, stage.cycles.dicing_camera = views.samples, None
    stage.frame_current, stage.frame_subframe = views.frame, 0
    if not _can_denoise():
        stage.cycles.use_denoising = False
    return stage


def _copy_visibility(source: Any, target: Any) -> None:
    """Which collections show is part of the scene, as the checks take it too."""
    for old, new in zip(source.children, target.children, strict=True):
        new.exclude, new.holdout, new.indirect_only = old.exclude, old.holdout, old.indirect_only
        _copy_visibility(old, new)


def _can_denoise() -> bool:
    import _cycles  # type: ignore[import-not-found]

    return bool(_cycles.with_openimagedenoise)


def _use_device(undo: ExitStack, stage: Any, device: str) -> None:
    stage.cycles.device = "CPU" if device == "CPU" else "GPU"
    if device == "CPU":
        return
    context: Any = bpy.context
    preferences = context.preferences.addons["cycles"].preferences
    known = device in [kind[0] for kind in preferences.get_device_types(context)]
    found = preferences.get_devices_for_type(device) if known else []
    if not any(each.type == device for each in found):
        raise SceneCheckError(Text("Cycles finds no {device} device here", device=device))
    switch(undo, preferences, "compute_device_type", device)
    for each in found:
        switch(undo, each, "use", each.type == device)


def _add(undo: ExitStack, stage: Any, collection: Any, *kind: str) -> Any:
    block = temporary(undo, collection, collection.new(_NAME, *kind))
    obj = temporary(undo, bpy.data.objects, bpy.data.objects.new(_NAME, block))
    stage.collection.objects.link(obj)
    return obj


def _place_camera(undo: ExitStack, stage: Any, view: View, scale: float) -> None:
    """`scale` takes the goal's units to this scene's."""
    camera = stage.camera = _add(undo, stage, bpy.data.cameras)
    apply(camera.data, view.lens)
    matrix = Matrix(view.matrix)
    matrix.translation *= scale
    camera.matrix_world = matrix
    for length in "clip_start", "clip_end", "ortho_scale":
        setattr(camera.data, length, getattr(camera.data, length) * scale)
    camera.data.dof.focus_distance *= scale
    camera.data.dof.aperture_fstop /= scale


def _light(undo: ExitStack, stage: Any) -> None:
    for obj in bpy.data.objects:
        if obj.type == "LIGHT":
            switch(undo, obj, "hide_render", True)
    stage.world = temporary(undo, bpy.data.worlds, bpy.data.worlds.new(_NAME))
    for strength, turn in _SUNS:
        sun = _add(undo, stage, bpy.data.lights, "SUN")
        sun.data.energy, sun.rotation_euler = strength, turn
