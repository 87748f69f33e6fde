"""Fills the templates. Whatever is put into one stays text, in HTML and in Markdown."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..common.files import write_bytes
from ..common.store import make_folder
from . import figures

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKDOWN_SYNTAX = re.compile(
    r"""[\\`*\[\]<>&|~#$@]
    | (?<![^\W_])_ | _(?![^\W_])  # inside a word, an underscore is plain
    | :(?=\S) | (?<=www)\.        # bare links and emoji
    """,
    re.VERBOSE | re.IGNORECASE,
)


def write_pages(name: str, folder: Path, **values: object) -> list[Path]:
    """Writes NAME.html and NAME.md from the templates of those names."""
    paths = [folder / f"{name}.html", folder / f"{name}.md"]
    make_folder(folder)
    for path in paths:
        write_page(path.name, path, **values)
    return paths


def write_page(template: str, path: Path, **values: object) -> None:
    text = _environment(path.suffix).get_template(template).render(values)
    legible = _CONTROLS.sub("\ufffd", _COLOUR_CODES.sub("", text))
    write_bytes(path, legible.encode(errors="replace"))


def _markdown_text(value: object) -> str:
    """Safe anywhere but at the start of a line, where it could begin a list."""
    one_line = " ".join(_COLOUR_CODES.sub("", str(value)).split())
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", one_line)


@cache
def _environment(suffix: str) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=suffix == ".html",
        finalize=_markdown_text if suffix == ".md" else None,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    wording = figures.percent, figures.points, figures.span, figures.plural
    environment.globals.update({say.__name__: say for say in wording})
    return environment
