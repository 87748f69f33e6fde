"""An agent's log as steps, and the first of them that raised."""

import json
import re
from dataclasses import dataclass

from ..common.errors import SceneCheckError
from ..common.files import StrPath, read_bytes
from .log_errors import clean, raised_in
from .log_records import Step, steps_in
from .privacy import without_secrets

LIMIT_MB = 64
EXCERPT_CHARACTERS = 4000

_STEP_HEADING = re.compile(
    # After a time stamp, a level or a rule of dashes, but not in the middle of a sentence.
    r"^(?:\[[^\]\n]{0,40}\]|\d{4}-\d\d-\d\dT|(?:INFO|DEBUG)(?::[\w.]+:)?|(?<=\d)Z|[^\w\n]|\d){0,80}+"
    r"(?i:(?:running |executing |starting )?step)[ #=:]{1,3}(\d{1,9})\b",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Log:
    steps: list[Step]
    excerpt: str
    """Around the first error, or else the end."""

    @property
    def first_error_step(self) -> int | None:
        return next((step.number for step in self.steps if step.error), None)


def read_log(path: StrPath) -> Log:
    """A file that can't be read, is damaged or is over the limit raises SceneCheckError."""
    data = read_bytes(path, LIMIT_MB)
    text = clean(data.decode(json.detect_encoding(data), "replace"))
    try:
        steps = steps_in(text)
    except RecursionError:
        raise SceneCheckError(f"{path} is nested too deeply") from None
    except SceneCheckError as error:
        raise SceneCheckError(f"{path}: {error}") from None
    return Log(steps, _steps_excerpt(steps)) if steps else _plain_log(text.replace("\xa0", " "))


def _plain_log(text: str) -> Log:
    """Lines such as "Step 3" divide the text. With none, it is all one step."""
    headings = [(int(found[1]), found.start()) for found in _STEP_HEADING.finditer(text)]
    numbers = [number for number, _ in headings] or [1]
    cuts = [0, *(start for _, start in headings[1:]), len(text)]
    steps: list[Step] = []
    end = None
    for number, start, stop in zip(numbers, cuts, cuts[1:], strict=False):
        if not steps or steps[-1].number != number:
            steps.append(Step(number))
        if raised := raised_in(text[start:stop]):
            steps[-1].error = steps[-1].error or raised[1]
            end = end or start + raised[0] + EXCERPT_CHARACTERS * 3 // 4
    return Log(steps if text.strip() else [], _ending(text[:end]))


def _steps_excerpt(steps: list[Step]) -> str:
    last = next((i for i, step in enumerate(steps) if step.error), len(steps) - 1)
    return _ending("\n\n".join(map(_shown, steps[max(0, last - 20) : last + 1])))


def _shown(step: Step) -> str:
    error = step.error if step.error and step.error not in step.output else ""
    parts = (_shortened(clean(part).strip()) for part in (step.code or "", step.output, error))
    heading = f"Step {step.number}{' raised' if step.error else ''}"
    return "\n".join([heading, *filter(None, parts)])


def _shortened(text: str) -> str:
    """So that a step's code, output and error all fit in the excerpt."""
    half = EXCERPT_CHARACTERS // 7
    text = without_secrets(text[: 2 * half] + text[2 * half :][-2 * half :])
    return text if len(text) <= 2 * half else f"{text[:half]}\n…\n{text[-half:]}"


def _ending(text: str) -> str:
    # Before the last cut, which could leave half a secret that no pattern knows.
    text = without_secrets(text.strip("\n")[-2 * EXCERPT_CHARACTERS :])
    return text if len(text) <= EXCERPT_CHARACTERS else "…" + text[1 - EXCERPT_CHARACTERS :]
