"""Materials, lights and the world as plain data. Each is read once."""

from typing import Any

import bpy

from .dependencies import Dependencies
from .nodes import NodeWalker, Reach
from .snapshot import Lamp, Shader

_NODES_ARE_OPTIONAL = bpy.app.version < (5, 0)
_LIGHT_NODES_ARE_OPTIONAL = bpy.app.version < (5, 1)
_RAYS = "visible_diffuse", "visible_glossy", "visible_transmission", "visible_volume_scatter"
_INFLUENCES = "diffuse_factor", "specular_factor", "transmission_factor", "volume_factor"


class Shading:
    def __init__(self, scene: bpy.types.Scene) -> None:
        self.walker = NodeWalker(scene.render.engine)
        self.dependencies = Dependencies(self.walker, scene.frame_current)
        self._shaders: dict[Any, Shader] = {}
        self._lamps: dict[Any, Lamp] = {}

    def shader(self, block: Any) -> Shader:
        """Of a material, a light or a world."""
        block = block.original
        if (found := self._shaders.get(block)) is None:
            tree = _tree(block)
            reach = self.walker.of_shader(tree) if tree else Reach()
            images = {node.image.name for node in reach.nodes if getattr(node, "image", None)}
            needs = self.dependencies.of_shading(block, reach)
            fog = bool(tree) and block.id_type == "MATERIAL" and self.walker.is_only_volume(tree)
            found = self._shaders[block] = Shader(block.name, tuple(sorted(images)), needs, fog)
        return found

    def lamp(self, obj: Any) -> Lamp:
        """`obj` is evaluated, so that keyframes and drivers count."""
        light = obj.data
        if self.walker.target == "CYCLES":
            reaches = any(getattr(obj, ray) for ray in _RAYS)
        else:
            reaches = any(getattr(light, factor, 0) for factor in _INFLUENCES)
        if (found := self._lamps.get((light, reaches))) is None:
            color = light.color[:]
            if getattr(light, "use_temperature", False):
                tint = light.temperature_color[:]
                color = tuple(c * t / max(tint) for c, t in zip(color, tint, strict=True))
            # EEVEE ignores a light's nodes.
            tree = _tree(light) if self.walker.target == "CYCLES" else None
            found = self._lamps[light, reaches] = Lamp(
                light.type,
                float(f"{light.energy * 2 ** getattr(light, 'exposure', 0):.6g}"),
                color,
                tree is None or self.walker.emits(tree),
                self.shader(light).needs,
                reaches,
            )
        return found


def _tree(block: Any) -> Any:
    optional = _LIGHT_NODES_ARE_OPTIONAL if block.id_type == "LIGHT" else _NODES_ARE_OPTIONAL
    return None if optional and not block.use_nodes else block.node_tree
