from typing import Any


def register() -> None:
    pass


def unregister() -> None:
    pass


def draw_for_row(layout: Any, context: Any, row: Any) -> None:
    pass


def draw_task_buttons(layout: Any, context: Any) -> None:
    pass
