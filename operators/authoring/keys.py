"""The keys of an entry that the sidebar offers, and how each is typed."""

from typing import NamedTuple

from ...common.errors import SceneCheckError
from ...common.text import Text


class Key(NamedTuple):
    title: Text
    hint: Text


_LENGTH = Text("A length such as 75 cm, or nothing for any")
_ENTRY = Text("The name of another entry")
_NAMES = Text("Names, with commas between them")

NESTED = ("light", "checks", "tolerance")
AXES = ("dimensions", "location", "rotation")
KEYS = {
    "name": Key(Text("Name"), Text("The object's name; * stands for anything")),
    "type": Key(Text("Type"), Text("An object type, such as Mesh or Light")),
    "count": Key(Text("Count"), Text("A number, or a range such as 2-4 or 2+")),
    "dimensions": Key(Text("Dimensions"), _LENGTH),
    "location": Key(Text("Location"), _LENGTH),
    "rotation": Key(Text("Rotation"), Text("Degrees, or nothing for any")),
    "parent": Key(Text("Parent"), Text("The name of another entry, or nothing for no parent")),
    "materials": Key(Text("Materials"), _NAMES),
    "procedural": Key(Text("Procedural"), Text("Yes forbids image textures")),
    "max_faces": Key(Text("Face Budget"), Text("The most faces that it may have")),
    "light.type": Key(Text("Light Type"), Text("Point, Sun, Spot or Area")),
    "light.energy": Key(Text("Power"), Text("Watts, or a range such as 50-100 or 50+")),
    "light.color": Key(Text("Color"), Text("Red, green and blue, such as 1, 0.8, 0.6")),
    "on": Key(Text("On"), _ENTRY),
    "inside": Key(Text("Inside"), _ENTRY),
    "above": Key(Text("Above"), _ENTRY),
    "below": Key(Text("Below"), _ENTRY),
    "left_of": Key(Text("Left Of"), _ENTRY),
    "right_of": Key(Text("Right Of"), _ENTRY),
    "in_front_of": Key(Text("In Front Of"), _ENTRY),
    "behind": Key(Text("Behind"), _ENTRY),
    "facing": Key(Text("Facing"), _ENTRY),
    "distance": Key(Text("Distance"), Text("Entry, least, most, such as Table, 10 cm, 1 m")),
    "offset": Key(Text("Offset"), Text("Entry, X, Y, Z, such as Table, 0, 0, 75 cm")),
    "may_overlap": Key(Text("May Overlap"), _NAMES),
    "aliases": Key(Text("Aliases"), _NAMES),
    "parts": Key(Text("Parts"), _NAMES),
}


def key_called(key: str) -> Key:
    outer, _, inner = key.partition(".")
    if outer == "checks":
        return Key(Text("Check: {check}", check=inner), Text("Error, warning, info or off"))
    if outer == "tolerance":
        hint = Text("A length, an angle or a share such as 5%")
        return Key(Text("Tolerance: {kind}", kind=inner), hint)
    if key not in KEYS:
        raise SceneCheckError(Text('An entry has no key "{key}"', key=key))
    return KEYS[key]
