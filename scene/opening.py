"""Replaces the open scene with a file's, in any format that Scene Check reads."""

import codecs
import gzip
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ..common.errors import SceneCheckError
from ..common.files import StrPath
from ..common.text import Text
from .formats import cannot_open, scene_format
from .ply import is_cut_short
from .stl import import_stl
from .welding import weld_seams

_BLEND_HEADER = re.compile(rb"BLENDER(?:[_-][vV]|\d\d-\d\d[vV]\d)(\d)(\d\d)")
_HEADER_BYTES = 64
_OBJ_CONTENT = re.compile(rb"^[ \t]*(?!#|mtllib\b|[og]\s)\S", re.MULTILINE)
_OBJ_LIBRARY = re.compile(rb"^mtllib[ \t]+(.*\S)", re.MULTILINE)
_USDA_UNIT = re.compile(rb"\bmetersPerUnit\s*=\s*(\d*\.?\d+(?:e-?\d+)?)")


def open_scene(path: StrPath) -> None:
    """Scripts embedded in the file don't run. A file that can't be read raises SceneCheckError."""
    kind = scene_format(path)
    try:
        if kind == ".blend":
            _open_blend(os.path.abspath(path))
        else:
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True, load_ui=False)
            _IMPORTERS[kind](os.path.abspath(path))
    except SceneCheckError as error:
        raise cannot_open(path, error.text) from None
    except RuntimeError as error:
        reason = Text("it can't be read as {kind} ({detail})", kind=kind, detail=_last_line(error))
        raise cannot_open(path, reason) from None


def _last_line(error: RuntimeError) -> str:
    """An importer written in Python reports a whole traceback."""
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ").strip(" .")[:200]


def _run(operator: Any, path: str, **settings: object) -> None:
    if "FINISHED" not in operator(filepath=path, **settings):
        raise RuntimeError("Blender's importer gave up")


def _open_blend(path: str) -> None:
    try:
        _run(bpy.ops.wm.open_mainfile, path, load_ui=False, use_scripts=False)
    except RuntimeError:
        raise SceneCheckError(_why_unreadable(path)) from None


def _why_unreadable(path: str) -> Text:
    header = _BLEND_HEADER.match(_first_bytes(path))
    if not header:
        return Text("it is not a .blend file, or it is damaged")
    if (int(header[1]), int(header[2])) <= bpy.app.version[:2]:
        return Text("the .blend file is damaged or cut short")
    return Text(
        "it was saved by Blender {saved}, which is too new for this Blender {running}",
        saved=f"{int(header[1])}.{int(header[2])}",
        running="{}.{}".format(*bpy.app.version),
    )


def _first_bytes(path: str) -> bytes:
    with open(path, "rb") as file:
        start = file.read(_HEADER_BYTES)
        file.seek(0)
        # Damaged data raises a different error in each library.
        with suppress(Exception):
            if start.startswith(b"\x1f\x8b"):
                return gzip.GzipFile(fileobj=file).read(_HEADER_BYTES)
            if start.startswith(b"\x28\xb5\x2f\xfd"):
                import zstandard  # Blender ships it

                return zstandard.ZstdDecompressor().stream_reader(file).read(_HEADER_BYTES)
    return start


def _import_gltf(path: str) -> None:
    _run(bpy.ops.import_scene.gltf, path, disable_bone_shape=True)
    _weld_all()


def _import_ply(path: str) -> None:
    if is_cut_short(path):
        raise SceneCheckError(Text("the PLY file is cut short"))
    _run(bpy.ops.wm.ply_import, path)
    if not bpy.data.objects:
        raise RuntimeError("no vertices found")
    _weld_all()


def _weld_all() -> None:
    """These formats must split a vertex wherever its normal, UV or colour changes."""
    for mesh in bpy.data.meshes:
        weld_seams(mesh)


def _import_obj(path: str) -> None:
    with open(path, "rb") as file:
        marked = file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
    if marked:
        _import_obj_without_mark(Path(path))
        return
    _run(bpy.ops.wm.obj_import, path)
    # The importer skips whatever it doesn't understand.
    if not bpy.data.objects and _OBJ_CONTENT.search(Path(path).read_bytes()):
        raise RuntimeError("no vertices found")


def _import_obj_without_mark(path: Path) -> None:
    """Blender would drop the first line, and if that is a vertex, shift every face."""
    with tempfile.TemporaryDirectory() as folder:
        text = path.read_bytes().removeprefix(codecs.BOM_UTF8)
        with suppress(ValueError):  # no way leads from one Windows drive to another
            way_back = os.fsencode(os.path.relpath(path.parent, os.path.realpath(folder)))
            text = _OBJ_LIBRARY.sub(lambda line: b"mtllib " + os.path.join(way_back, line[1]), text)
        copy = Path(folder, path.name)
        copy.write_bytes(text)
        _import_obj(str(copy))


def _import_fbx(path: str) -> None:
    # The newer importer is faster, and also reads FBX saved as text.
    operators: Any = bpy.ops
    _run(operators.wm.fbx_import if bpy.app.version >= (4, 5) else operators.import_scene.fbx, path)


def _import_usd(path: str) -> None:
    if not bpy.app.build_options.usd:
        raise SceneCheckError(Text("this build of Blender has no USD support"))
    if path.lower().endswith(".usdz") and not path.endswith(".usdz"):
        # USD knows its archives only by a lower-case ending.
        with tempfile.TemporaryDirectory() as folder:
            _import_usd(shutil.copyfile(path, os.path.join(folder, "scene.usdz")))
        return
    # The stage's unit becomes the scene's; Blender's own conversion would scale the objects.
    settings = {"apply_unit_conversion_scale": False} if bpy.app.version >= (4, 4) else {}
    _run(bpy.ops.wm.usd_import, path, validate_meshes=True, **settings)
    bpy.data.scenes[0].unit_settings.scale_length = _metres_per_usd_unit(path)


def _metres_per_usd_unit(path: str) -> float:
    """A stage that doesn't say is in centimetres."""
    try:
        from pxr import Usd, UsdGeom
    except ImportError:  # the bpy 4.2 wheel has no pxr, which leaves only text readable
        with open(path, "rb") as file:
            start = file.read(2**16)
        unit = _USDA_UNIT.search(start)
        return float(unit[1]) if unit else 0.01 if start.startswith(b"#usda") else 1.0
    return float(UsdGeom.GetStageMetersPerUnit(Usd.Stage.Open(path, Usd.Stage.LoadNone)))


_IMPORTERS: dict[str, Callable[[str], None]] = {
    "glTF": _import_gltf,
    "OBJ": _import_obj,
    "STL": import_stl,
    "PLY": _import_ply,
    "FBX": _import_fbx,
    "USD": _import_usd,
}
