"""Drives a real Blender window on its own virtual screen."""

import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

WIDTH, HEIGHT = 1500, 1100
PATIENCE_SECONDS = 180
MODULE = "bl_ext.user_default.scenecheck"
SIDEBAR = ("VIEW_3D", "UI")


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def open_window(program, folder, size=(WIDTH, HEIGHT)):
    """A factory-fresh Blender whose user files, log and temporary files are in `folder`."""
    with ExitStack() as stack:
        screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "{}x{}x24".format(*size)]
        xvfb = stack.enter_context(_running(screen, stdout=subprocess.PIPE, text=True))
        (folder / "user").mkdir()
        environment = {
            **{key: value for key, value in os.environ.items() if not key.startswith("PYTHON")},
            "DISPLAY": f":{xvfb.stdout.readline().strip()}",
            "WAYLAND_DISPLAY": "",
            "BLENDER_USER_RESOURCES": str(folder / "user"),
            "TMPDIR": str(folder),
            "SCENECHECK_CACHE": str(folder / "cache"),
            "PYTHONUNBUFFERED": "1",
        }
        command = [program, "--factory-startup", "--enable-event-simulate"]
        command += ["--window-geometry", "0", "0", *map(str, size)]
        # Copied, like the zip, because a sandboxed Blender may not see the checkout.
        inside = shutil.copy(Path(__file__).with_name("inside.py"), folder)
        command += ["--python", inside, "--", str(folder)]
        log = stack.enter_context(open(folder / "blender.log", "w"))
        process = stack.enter_context(_running(command, env=environment, stdout=log, stderr=log))
        yield Window(process, folder, environment["DISPLAY"])


class Window:
    """Buttons go by part of their operator or property name, such as "scenecheck.evaluate"."""

    def __init__(self, process, folder, display):
        self.process, self.folder, self.display = process, folder, display

    @property
    def output(self):
        return (self.folder / "blender.log").read_text(errors="replace")

    def until(self, condition, what):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := condition()):
            assert self.process.poll() is None, f"Blender has quit:\n{self.output}"
            assert time.monotonic() < deadline, f"Still waiting for {what}:\n{self.output}"
            time.sleep(0.02)
        return value

    def ask(self, source):
        """Run Python in Blender, with the names of inside.py. Returns the last expression."""
        draft, answer = self.folder / "request.draft", self.folder / "answer"
        draft.write_text(source)
        draft.replace(self.folder / "request")
        self.until(answer.exists, source)
        reply = json.loads(answer.read_text())
        answer.unlink()
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def wait_for(self, expression):
        return self.until(lambda: self.ask(expression), expression)

    def install(self, archive):
        copy = shutil.copy(archive, self.folder)
        options = f"filepath={copy!r}, repo='user_default', enable_on_install=True"
        self.ask(f"bpy.ops.extensions.package_install_files({options})")
        assert self.ask(f"{MODULE!r} in bpy.context.preferences.addons"), self.output

    def open(self, path):
        self.ask(f"bpy.ops.wm.open_mainfile(filepath={str(path)!r}, load_ui=False)")

    def show_tab(self, name="Scene Check"):
        self.ask("place()['area'].spaces.active.show_region_ui = True\nsettle()")
        self.wait_for("place()['region'].active_panel_category != 'UNSUPPORTED'")
        self.ask(f"place()['region'].active_panel_category = {name!r}")
        self.redraw()

    def redraw(self):
        self.ask("for area in window().screen.areas: area.tag_redraw()\nsettle()")

    def locate(self, name, where=SIDEBAR):
        self.redraw()
        point = self.ask(f"locate({name!r}, *{where!r})")
        assert point, f"No button {name} in {where}"
        return point

    def press(self, key, point=(WIDTH // 3, HEIGHT // 2), **modifiers):
        """Press a key or a mouse button, over the viewport unless told where."""
        self.ask(f"press({key!r}, *{point!r}, **{modifiers!r})")

    def click(self, name, where=SIDEBAR):
        self.press("LEFTMOUSE", self.locate(name, where))

    def click_row(self, index_property, row):
        """Click a list's row, counted from the first one on show."""
        x, y = self.locate(index_property)
        self.press("LEFTMOUSE", (x, y - row * self.ask("pixels(ROW_HEIGHT)")))

    def scroll(self, notches):
        """Scroll the sidebar down, or up if negative."""
        self.ask(f"scroll({notches})")

    def set_panel(self, class_name, opened=True):
        """Open or close a panel that has no sub-panels, such as "SCENECHECK_PT_hierarchy"."""
        self.ask(f"set_panel({class_name!r}, {opened})")

    def type_into(self, name, text, where=SIDEBAR):
        self.ask(f"type_over({text!r}, *{self.locate(name, where)!r})")

    def choose(self, name, words):
        """Click a button that opens a search, and take the best match."""
        point = self.locate(name)
        self.press("LEFTMOUSE", point)
        self.ask(f"enter({words!r}, *{point!r})")

    def save_in_file_browser(self, path):
        self.wait_for("place('FILE_BROWSER', 'EXECUTE') is not None")
        parameters = "place('FILE_BROWSER', 'EXECUTE')['area'].spaces.active.params"
        self.wait_for(f"{parameters} is not None")
        self.ask(f"{parameters}.directory = {os.fsencode(path.parent)!r}")
        self.ask(f"{parameters}.filename = {path.name!r}")
        self.redraw()
        self.press("RET", (WIDTH // 2, HEIGHT // 2))
        self.wait_for("place('FILE_BROWSER', 'EXECUTE') is None")

    def screenshot(self, path):
        self.redraw()
        subprocess.run(["import", "-display", self.display, "-window", "root", path], check=True)
