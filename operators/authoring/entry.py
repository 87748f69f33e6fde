"""Editing the active object's entry. Each edit is saved at once."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from bpy.props import IntProperty, StringProperty

from ...common.errors import SceneCheckError
from ...common.text import Phrase, Text
from ..base import Action, draw_question
from ..state import current_result, evaluate_now
from ..voice import voice_of
from .keys import AXES, key_called

if TYPE_CHECKING:
    from ...task.document import Json
    from .sheet import Sheet


def _active_sheet(context: Any) -> Sheet:
    from .sheet import sheet_of

    obj = context.view_layer.objects.active
    if sheet := sheet_of(current_result(context.scene), obj):
        return sheet
    raise SceneCheckError(Text("{name} doesn't render, so no task can list it", name=obj.name))


def _spec(source: Json, sheet: Sheet) -> Json:
    if sheet.entry is None:
        raise SceneCheckError(Text("{name} is not in the task", name=sheet.body.name))
    return source["objects"][sheet.entry.index]


def _put_place_back(spec: Json, place: int) -> None:
    if (location := spec.pop("location", None)) is None:
        spec.setdefault("count", len(spec["locations"]))
        del spec["locations"]
    elif None in location:
        raise SceneCheckError(Text("Objects that share an entry need all three axes of a location"))
    else:
        spec["locations"][place] = location


class _Edit(Action):
    bl_options = {"UNDO", "INTERNAL"}
    evaluates = True

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.view_layer.objects.active is not None

    def edit(self, source: Json, sheet: Sheet, context: Any) -> None:
        raise NotImplementedError

    def run(self, context: Any) -> Phrase:
        from ...task.editing import editable, repoint
        from .store import save_task
        from .vetting import vet

        if isinstance(self, _KeyProperty):
            key_called(self.key)  # which refuses an unknown one
        sheet = _active_sheet(context)
        source = editable(sheet.inspection.task)
        spec = _spec(source, sheet) if sheet.entry else {}
        if sheet.place is not None:
            spec["location"] = spec["locations"][sheet.place]
        self.edit(source, sheet, context)
        if sheet.place is not None:
            _put_place_back(spec, sheet.place)
        if sheet.entry and spec.get("name") != sheet.spec.get("name"):
            repoint(source, sheet.inspection.task, sheet.entry, spec.get("name"))
        vet(source, getattr(self, "value", "").strip())
        save_task(context.scene, current_result(context.scene).task, source)
        evaluate_now(context.scene)
        return Text("Saved the task")


class _KeyProperty:
    key: StringProperty(name="Key", options={"HIDDEN", "SKIP_SAVE"})


class SCENECHECK_OT_add_entry(_Edit):
    bl_idname = "scenecheck.add_entry"
    bl_label = "Add to Task"
    bl_description = "List the active object in the task, as it is now"

    def edit(self, source: Json, sheet: Sheet, context: Any) -> None:
        from ...task.bodies import Body
        from .drafting import describe, matched_roots, outline

        inspection, obj = sheet.inspection, sheet.obj
        name = inspection.names[obj]
        if sheet.entry and sheet.entry.label == name == sheet.body.name:
            raise SceneCheckError(Text("{name} is in the task already", name=name))
        named, namesakes = outline(inspection, [obj])
        body = Body(name, obj, tuple(inspection.cast.family([obj], matched_roots(inspection))))
        describe(named[0], inspection, body, inspection.task.units)
        source.setdefault("objects", []).extend(named + namesakes)


class SCENECHECK_OT_remove_entry(_Edit):
    bl_idname = "scenecheck.remove_entry"
    bl_label = "Remove from Task"
    bl_description = "Remove this entry, and what other entries say about it"

    def edit(self, source: Json, sheet: Sheet, context: Any) -> None:
        from ...task.editing import remove_entry

        _spec(source, sheet)
        assert sheet.entry
        remove_entry(source, sheet.inspection.task, sheet.entry)


class SCENECHECK_OT_use_current(_KeyProperty, _Edit):
    bl_idname = "scenecheck.use_current"
    bl_label = "Use Current Value"
    bl_description = "Make the task expect the value that the object has now"

    def edit(self: Any, source: Json, sheet: Sheet, context: Any) -> None:
        from ...task.editing import set_key
        from .typed import in_style_of

        spec, units = _spec(source, sheet), sheet.inspection.task.units
        value = sheet.current(self.key, units)
        if value is None and self.key != "parent":
            title, name = key_called(self.key).title, sheet.body.name
            raise SceneCheckError(Text("{name} has no value for {key}", name=name, key=title))
        if self.key in AXES and any(axis is not None for axis in spec.get(self.key) or ()):
            value = [in_style_of(*pair, units) for pair in zip(spec[self.key], value, strict=True)]
        set_key(spec, self.key, value)


class SCENECHECK_OT_remove_key(_KeyProperty, _Edit):
    bl_idname = "scenecheck.remove_key"
    bl_label = "Remove"
    bl_description = "Take this out of the entry"

    def edit(self: Any, source: Json, sheet: Sheet, context: Any) -> None:
        from ...task.editing import remove_key

        remove_key(_spec(source, sheet), self.key)


class SCENECHECK_OT_set_value(_KeyProperty, _Edit):
    bl_idname = "scenecheck.set_value"
    bl_label = "Expected Value"
    bl_description = "Type the value that the task expects"

    axis: IntProperty(name="Axis", min=0, max=2, options={"HIDDEN", "SKIP_SAVE"})
    value: StringProperty(name="Value", description="What the task expects", options={"SKIP_SAVE"})

    def invoke(self: Any, context: Any, _event: Any) -> set[Any]:
        from ...task.editing import value_at
        from .typed import as_typed

        voice = voice_of(context.scene)
        try:
            sheet = _active_sheet(context)
        except SceneCheckError:
            return self.execute(context)  # which reports it
        value, title = value_at(sheet.spec, self.key), key_called(self.key).title.say(voice)
        if self.key in AXES:
            value, title = value and value[self.axis], f"{title} {'XYZ'[self.axis]}"
        self.value = as_typed(self.key, value, sheet.inspection.task.units)
        return context.window_manager.invoke_props_dialog(self, title=title, translate=False)

    def draw(self: Any, context: Any) -> None:
        draw_question(self, context, key_called(self.key).hint)

    def edit(self: Any, source: Json, sheet: Sheet, context: Any) -> None:
        from ...task.editing import set_key
        from .sheet import scene_units
        from .typed import from_typed

        spec, units = _spec(source, sheet), sheet.inspection.task.units
        value = from_typed(self.key, self.value, scene_units(context.scene), units)
        if self.key in AXES:
            axes = spec.get(self.key) or [None] * 3
            value = [*axes[: self.axis], value, *axes[self.axis + 1 :]]
        set_key(spec, self.key, value)
