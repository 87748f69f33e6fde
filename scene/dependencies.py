"""The files that each data-block needs. Whether they are there is for `needs.Disk` to say."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from glob import escape
from typing import Any

import bpy
import numpy as np

from .frames import at_frame, at_tile, image_frame, volume_frame
from .needs import NO_NEEDS, Kind, Need, Needs
from .nodes import DATA_OF_NODE, PATH_SOCKET, NodeWalker, Reach, group_outputs

Uses = Iterator[Any]
"""Needs, data-blocks that may have needs of their own, and None for an empty field."""

_FONT_STYLES = ("font", "font_bold", "font_italic", "font_bold_italic")


class Dependencies:
    """An object's needs leave out its materials and its light: those count only if they render."""

    def __init__(self, walker: NodeWalker, frame: int) -> None:
        self.walker, self.frame = walker, frame
        self._direct: dict[Any, tuple[Needs, set[Any]]] = {}
        self._whole: dict[Any, Needs] = {}

    def of_object(self, obj: Any) -> Needs:
        if _is_plain(obj):
            return NO_NEEDS
        needs, blocks = self._direct_uses(obj)
        return needs.union(*map(self._with_all_it_uses, blocks))

    def of_shading(self, block: Any, reach: Reach) -> Needs:
        """For a material, a light or a world, given what its nodes draw on."""
        needs, blocks = _sorted_out([*self._library(block), *self._nodes(reach)])
        return needs.union(*map(self._with_all_it_uses, blocks))

    def _with_all_it_uses(self, block: Any) -> Needs:
        if block not in self._whole:
            needs: set[Need] = set()
            stack, seen = [block], {block}
            while stack:
                own, blocks = self._direct_uses(stack.pop())
                needs |= own
                stack += blocks - seen
                seen |= blocks
            self._whole[block] = frozenset(needs)
        return self._whole[block]

    def _direct_uses(self, block: Any) -> tuple[Needs, set[Any]]:
        if block not in self._direct:
            contents = () if block.is_missing else self._contents(block)
            self._direct[block] = _sorted_out([*self._library(block), *contents])
        return self._direct[block]

    def _contents(self, block: Any) -> Uses:
        match block:
            case bpy.types.Object():
                yield from self._object(block)
            case bpy.types.Collection():
                members = *block.objects, *block.children
                yield from (member for member in members if not member.hide_render)
            case bpy.types.Curve():
                yield block.bevel_object if block.bevel_mode == "OBJECT" else None
                yield block.taper_object
                if isinstance(block, bpy.types.TextCurve):
                    yield from _fonts(block)
            case bpy.types.VectorFont() if not block.packed_file and block.filepath != "<builtin>":
                yield self._file(Kind.FONT, block.filepath, block)
            case bpy.types.Image():
                yield from self._image(block, None)
            case bpy.types.ImageTexture() if block.image:
                yield from self._image(block.image, block.image_user)
            case bpy.types.Volume() if not block.packed_file:
                yield from self._volume(block)
            case bpy.types.CacheFile():
                yield from self._cache_file(block)
            case bpy.types.ParticleSettings():
                yield block.instance_object if block.render_type == "OBJECT" else None
                yield block.instance_collection if block.render_type == "COLLECTION" else None
                yield from (slot.texture for slot in block.texture_slots if slot)

    def _library(self, block: Any) -> Iterator[Need]:
        if block.override_library and block.override_library.reference:
            yield from self._library(block.override_library.reference)
        if (library := block.library) is None:
            return
        packed = library.packed_file or getattr(library, "is_archive", False)
        if block.is_missing or not packed:
            lost = block.name if block.is_missing else ""
            yield Need(Kind.LIBRARY, library.filepath, _library_path(library), lost)

    def _file(self, kind: Kind, written: str, owner: Any, files: str = "") -> Need | None:
        if not written:
            return None
        library = owner.library
        blend = _library_path(library) if library else bpy.data.filepath
        return Need(kind, written, _absolute(written, blend), files=files)

    def _object(self, obj: Any) -> Uses:
        if obj.type != "EMPTY":  # its image is a reference for modelling, and never renders
            yield obj.data
        if obj.instance_type == "COLLECTION":
            yield obj.instance_collection
        for constraint in obj.constraints:
            if constraint.type == "TRANSFORM_CACHE" and constraint.enabled:
                yield constraint.cache_file
        for modifier in obj.modifiers:
            if modifier.show_render:
                yield from self._modifier(modifier, obj)

    def _modifier(self, modifier: Any, obj: Any) -> Uses:
        yield from (getattr(modifier, name) for name in _block_fields(modifier.bl_rna))
        simulation = modifier
        if modifier.type == "MESH_CACHE":
            yield self._file(Kind.CACHE, modifier.filepath, obj)
        elif modifier.type == "NODES" and modifier.node_group:
            yield from self._geometry_nodes(modifier, obj)
        elif modifier.type == "PARTICLE_SYSTEM":
            simulation = modifier.particle_system
            yield simulation.settings
        elif modifier.type == "FLUID" and modifier.fluid_type == "DOMAIN":
            domain = modifier.domain_settings
            if domain.cache_type != "REPLAY" and domain.has_cache_baked_data:
                yield self._file(Kind.BAKE, domain.cache_directory, obj, "data/*")
        if points := getattr(simulation, "point_cache", None):
            yield self._point_cache(points, obj)

    def _point_cache(self, points: Any, obj: Any) -> Need | None:
        if points.use_external:
            return self._file(Kind.POINT_CACHE, os.path.join(points.filepath, points.name), obj)
        if not (points.use_disk_cache and points.is_baked):
            return None
        linked = obj.library and points.use_library_path
        blend = _library_path(obj.library) if linked else bpy.data.filepath
        folder = f"//blendcache_{os.path.basename(blend).removesuffix('.blend')}"
        files = f"{escape(points.name) or obj.name.encode().hex().upper()}_*.bphys"
        return Need(Kind.BAKE, folder, _absolute(folder, blend), files=files)

    def _geometry_nodes(self, modifier: Any, obj: Any) -> Uses:
        tree = modifier.node_group
        for output in group_outputs(tree):
            reach = self.walker.of_group(tree, output.identifier)
            yield from self._nodes(reach)
            for item in tree.interface.items_tree:
                if item.item_type == "SOCKET" and item.identifier in reach.inputs:
                    value = _modifier_input(modifier, item.identifier)
                    if isinstance(value, str) and getattr(item, "subtype", "") == "FILE_PATH":
                        yield self._file(Kind.FILE, value, obj)
                    elif isinstance(value, bpy.types.ID) and value.id_type != "MATERIAL":
                        yield value

    def _nodes(self, reach: Reach) -> Uses:
        for node in reach.nodes:
            block = getattr(node, DATA_OF_NODE[node.bl_idname], None)
            if getattr(node, "mode", "") == "EXTERNAL":
                yield self._file(Kind.FILE, node.filepath, node.id_data)
            elif block and hasattr(node, "image_user"):
                yield from self._image(block, node.image_user)
            else:
                yield block
        for socket in reach.sockets:
            if socket.bl_idname == PATH_SOCKET:
                yield self._file(Kind.FILE, socket.default_value, socket.id_data)
            else:
                yield socket.default_value

    def _image(self, image: Any, user: Any) -> Uses:
        yield from self._library(image)
        if image.source in ("GENERATED", "VIEWER") or len(image.packed_files):
            return
        paths = [image.filepath_raw]
        if image.source == "TILED":
            stored = (t for t in image.tiles if not getattr(t, "is_generated_tile", False))
            paths = [at_tile(paths[0], tile.number) for tile in stored]
        elif image.source == "SEQUENCE" and user:
            paths = [at_frame(paths[0], image_frame(user, self.frame))]
        yield from (self._file(Kind.IMAGE, path, image) for path in paths)

    def _volume(self, volume: Any) -> Uses:
        if not volume.is_sequence:
            yield self._file(Kind.CACHE, volume.filepath, volume)
        elif (frame := volume_frame(volume, self.frame)) is not None:
            yield self._file(Kind.CACHE, at_frame(volume.filepath, frame), volume)

    def _cache_file(self, block: Any) -> Uses:
        path = block.filepath
        if block.is_sequence:
            path = at_frame(path, int(block.frame) if block.override_frame else self.frame)
        layers = (layer.filepath for layer in block.layers if not layer.hide_layer)
        yield from (self._file(Kind.CACHE, each, block) for each in (path, *layers))


def _is_plain(obj: Any) -> bool:
    """Most objects are, and this is far quicker than following their fields."""
    if obj.type != "MESH" or obj.library or obj.override_library or obj.modifiers:
        return False
    mesh = obj.data
    return not (obj.constraints or mesh.library or mesh.override_library)


def _sorted_out(uses: Iterable[Any]) -> tuple[Needs, set[Any]]:
    found = set(uses) - {None}
    needs = frozenset(use for use in found if isinstance(use, Need))
    return needs, found - needs


def _library_path(library: Any) -> str:
    """Blender rebases an indirect library's path on the open file too."""
    return _absolute(library.filepath, bpy.data.filepath)


def _absolute(written: str, blend: str) -> str:
    """Like Blender, it takes a backslash for a separator on every system."""
    path = written.replace("\\", "/")
    if written.startswith("//"):
        path = os.path.join(os.path.dirname(blend), path[2:].lstrip("/"))
    return os.path.normpath(path)


@cache
def _block_fields(modifier_type: Any) -> list[str]:
    return [
        field.identifier
        for field in modifier_type.properties
        if field.type == "POINTER"
        and field.fixed_type.identifier
        in ("Object", "Collection", "Texture", "CacheFile", "NodeTree")
    ]


def _modifier_input(modifier: Any, identifier: str) -> Any:
    if not hasattr(modifier, "properties"):
        return modifier.get(identifier)
    return getattr(getattr(modifier.properties.inputs, identifier, None), "value", None)


def _fonts(text: Any) -> Uses:
    bold, italic = np.zeros((2, len(text.body_format)), bool)
    text.body_format.foreach_get("use_bold", bold)
    text.body_format.foreach_get("use_italic", italic)
    # A script's new body has no formats until it is evaluated.
    styles = set((bold + 2 * italic)[: len(text.body)].tolist()) or ({0} if text.body else set())
    yield from (getattr(text, _FONT_STYLES[style]) for style in styles)
