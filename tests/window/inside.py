"""Runs inside the Blender under test: answers the driver's requests and plays its input.

A request is Python source, run with this module's names. If its last expression is a generator,
that is stepped once per turn of Blender's event loop, and its return value is the answer.
"""

import ast
import inspect
import itertools
import json
import sys
import traceback
from pathlib import Path

import bpy

MAILBOX = Path(sys.argv[-1])
ROW_HEIGHT = 20


def window():
    return bpy.context.window_manager.windows[0]


def place(area_type="VIEW_3D", region_type="UI"):
    """The arguments of a context override for that region, or None if it isn't open."""
    for area in window().screen.areas:
        for region in area.regions:
            if (area.type, region.type) == (area_type, region_type):
                return {"window": window(), "area": area, "region": region}
    return None


def pixels(length):
    return round(length * bpy.context.preferences.system.ui_scale)


def crop(sidebar_only):
    """The viewport or its sidebar, as an ImageMagick geometry."""
    part = place()["region" if sidebar_only else "area"]
    top = window().height - part.y - part.height
    return f"{part.width}x{part.height}+{part.x}+{top}"


def settle():
    """One turn of the loop handles the event, and the next sees it drawn."""
    yield
    yield


def move(x, y):
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield


def press(key, x, y, **modifiers):
    yield from move(x - 1, y)  # a pointer that stays still doesn't notice what has moved under it
    yield from move(x, y)
    for value in "PRESS", "RELEASE":
        window().event_simulate(key, value, x=x, y=y, **modifiers)
        yield
    yield from settle()


def type_over(text, x, y):
    """Replace the text of the field at this point."""
    yield from press("LEFTMOUSE", x, y)
    yield from press("A", x, y, ctrl=True)
    yield from press("BACK_SPACE", x, y)
    yield from enter(text, x, y)


def enter(text, x, y):
    for character in text:
        window().event_simulate("A", "PRESS", unicode=character, x=x, y=y)
        window().event_simulate("A", "RELEASE", x=x, y=y)
    yield from press("RET", x, y)


def hovered(where):
    """The Python call or the property path of the button under the pointer."""
    with bpy.context.temp_override(**where):
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            return bpy.context.window_manager.clipboard
        found = bpy.context.property
        return found[1] if found else ""


def locate(name, area_type, region_type):
    """Sweep the pointer down the region until Blender says that it is over the named button.

    Returns a point in the button's first row, or None.
    """
    where = place(area_type, region_type)
    region = where["region"]
    top = region.y + region.height - 1
    step = pixels(ROW_HEIGHT - 4)
    shares = 0.3, 0.75, 0.5, 0.85, 0.15
    sweeps = [(region.x + int(region.width * share), top, region.y) for share in shares]
    if name in _last_seen:  # each move costs a redraw, so look there first
        x, y = _last_seen[name]
        sweeps[:0] = [(x, min(y + n * step, top), max(y - n * step, region.y)) for n in (2, 6)]
    for x, start, end in sweeps:
        left_it = False  # the button under the pointer before the sweep stays lit for a while
        for y in range(start, end, -step):
            yield from move(x, y)
            if name not in hovered(where):
                left_it = True
            elif left_it:
                while y < top and name in hovered(where):
                    y += 3
                    yield from move(x, y)
                _last_seen[name] = x, y - pixels(ROW_HEIGHT / 2)
                return _last_seen[name]
    return None


def scroll(notches):
    """Turn the wheel over the sidebar's margin, where no list takes it."""
    region = place()["region"]
    x, y = region.x + pixels(12), region.y + region.height - pixels(ROW_HEIGHT)
    yield from move(x, y)
    for _ in range(abs(notches)):
        key = "WHEELDOWNMOUSE" if notches > 0 else "WHEELUPMOUSE"
        window().event_simulate(key, "PRESS", x=x, y=y)
        yield
    yield from settle()


def set_panel(class_name, opened):
    """Python can't reach a panel's arrow, so the panel is registered anew, open or closed."""
    panel = _panels.setdefault(class_name, getattr(bpy.types, class_name, None))
    bpy.utils.unregister_class(panel)
    panel.bl_options = set() if opened else {"DEFAULT_CLOSED"}
    panel.bl_idname = f"{panel.__name__}_{next(_copies)}"
    bpy.utils.register_class(panel)
    place()["area"].tag_redraw()
    yield from settle()


def _run(source):
    tree = ast.parse(source)
    last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, "<request>", "exec"), globals())
    value = last and eval(compile(ast.Expression(last.value), "<request>", "eval"), globals())
    return (yield from value) if inspect.isgenerator(value) else value


def _serve():
    request, draft = MAILBOX / "request", MAILBOX / "answer.draft"
    while True:
        yield
        if not request.exists():
            continue
        source = request.read_text()
        request.unlink()
        try:
            answer = {"value": (yield from _run(source))}
        except Exception:
            answer = {"error": traceback.format_exc()}
        draft.write_text(json.dumps(answer, default=list))
        draft.replace(MAILBOX / "answer")


def _step():
    next(_server)
    return 0.005


_panels = {}
_last_seen = {}
_copies = itertools.count()
_server = _serve()
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.show_tooltips = False
bpy.context.preferences.view.smooth_view = 0
bpy.context.preferences.system.viewport_aa = "OFF"  # the processor does the drawing
bpy.context.preferences.view.filebrowser_display_type = "SCREEN"  # Xvfb has no window manager
bpy.app.timers.register(_step, persistent=True)
