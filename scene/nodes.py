"""Which nodes of a tree have a say in its output."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

DATA_OF_NODE = {
    "ShaderNodeTexImage": "image",
    "ShaderNodeTexEnvironment": "image",
    "ShaderNodeTexIES": "ies",
    "ShaderNodeScript": "script",
    "ShaderNodeGroup": "node_tree",
    "GeometryNodeGroup": "node_tree",
    "GeometryNodeInputImage": "image",
    "GeometryNodeInputObject": "object",
    "GeometryNodeInputCollection": "collection",
    "GeometryNodeInputFont": "font",
    "GeometryNodeStringToCurves": "font",
}
"""The nodes that hold a data-block, and the property that it is in."""

_DATA_SOCKETS = frozenset({"IMAGE", "OBJECT", "COLLECTION", "TEXTURE", "FONT"})
PATH_SOCKET = "NodeSocketStringFilePath"


@dataclass
class Reach:
    """What some outputs of a tree draw on, through nested groups too."""

    nodes: set[Any] = field(default_factory=set)
    """Those in DATA_OF_NODE."""
    sockets: set[Any] = field(default_factory=set)
    """Unconnected inputs that hold a data-block or a path."""
    inputs: set[str] = field(default_factory=set)
    """Identifiers of the tree's own inputs."""


class NodeWalker:
    """Follows links backwards. Each output of a group is followed once, however often used."""

    def __init__(self, engine: str) -> None:
        self.target = "EEVEE" if "EEVEE" in engine else "CYCLES"
        self._feeds: dict[Any, dict[Any, list[Any]]] = {}
        self._groups: dict[tuple[Any, str], Reach] = {}

    def of_shader(self, tree: Any) -> Reach:
        if not any(node.bl_idname in DATA_OF_NODE for node in tree.nodes):
            return Reach()
        output = tree.get_output_node(self.target)
        return self._walk(tree, output.inputs if output else ())

    def of_group(self, tree: Any, identifier: str) -> Reach:
        if (tree, identifier) not in self._groups:
            self._groups[tree, identifier] = Reach()  # linking can make a group hold itself
            ends = [socket for socket in group_outputs(tree) if socket.identifier == identifier]
            self._groups[tree, identifier] = self._walk(tree, ends)
        return self._groups[tree, identifier]

    def is_only_volume(self, tree: Any) -> bool:
        output = tree.get_output_node(self.target)
        return bool(output and output.inputs[1].is_linked and not output.inputs[0].is_linked)

    def emits(self, tree: Any) -> bool:
        """False if a light's nodes surely give nothing."""
        output = tree.get_output_node("CYCLES")
        feeds = self._feeds_of(tree)
        stack = [output.inputs[0]] if output else []
        seen: set[Any] = set()
        while stack:
            for source in set(feeds.get(stack.pop(), ())) - seen:
                seen.add(source)
                node = source.node
                if node.mute:
                    stack += _bypass(node, source)
                elif node.type in ("MIX_SHADER", "ADD_SHADER", "REROUTE"):
                    stack += [socket for socket in node.inputs if socket.type != "VALUE"]
                elif node.type != "EMISSION" or not any(
                    _is_zero(node.inputs[name], feeds) for name in ("Color", "Strength")
                ):
                    return True
        return False

    def _feeds_of(self, tree: Any) -> dict[Any, list[Any]]:
        """By input, the outputs linked to it. Blender's `socket.links` searches the whole tree."""
        if tree not in self._feeds:
            feeds = self._feeds[tree] = {}
            for link in tree.links:
                if not link.is_muted and link.from_socket.enabled:
                    feeds.setdefault(link.to_socket, []).append(link.from_socket)
        return self._feeds[tree]

    def _walk(self, tree: Any, ends: Iterable[Any]) -> Reach:
        reach, feeds = Reach(), self._feeds_of(tree)
        stack, seen = list(ends), set()
        while stack:
            socket = stack.pop()
            if sources := feeds.get(socket):
                for source in sources:
                    if source not in seen and socket.enabled:
                        seen.add(source)
                        stack += self._inputs_behind(source, reach)
            elif _holds_data(socket):
                reach.sockets.add(socket)
        return reach

    def _inputs_behind(self, output: Any, reach: Reach) -> Iterable[Any]:
        node = output.node
        if node.mute:
            return _bypass(node, output)
        if node.type == "GROUP_INPUT":
            reach.inputs.add(output.identifier)
        elif node.bl_idname in DATA_OF_NODE:
            reach.nodes.add(node)
        if (group := getattr(node, "node_tree", None)) is None or group.is_missing:
            return list(node.inputs)
        inner = self.of_group(group, output.identifier)
        reach.nodes |= inner.nodes
        reach.sockets |= inner.sockets
        return [socket for socket in node.inputs if socket.identifier in inner.inputs]


def group_outputs(tree: Any) -> list[Any]:
    ends = [node for node in tree.nodes if node.type == "GROUP_OUTPUT"]
    return list(max(ends, key=lambda node: node.is_active_output).inputs) if ends else []


def _holds_data(socket: Any) -> bool:
    return (socket.type in _DATA_SOCKETS or socket.bl_idname == PATH_SOCKET) and socket.enabled


def _bypass(muted: Any, output: Any) -> list[Any]:
    return [link.from_socket for link in muted.internal_links if link.to_socket == output]


def _is_zero(socket: Any, feeds: dict[Any, list[Any]]) -> bool:
    if socket in feeds:
        socket = feeds[socket][0]
        if socket.node.type not in ("VALUE", "RGB"):
            return False
    value = socket.default_value
    return bool((max(value[:3]) if socket.type == "RGBA" else value) <= 0)
