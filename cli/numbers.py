"""Whole numbers as options."""

import argparse
from collections.abc import Callable


def whole(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.strip().isdecimal() and least <= float(text) <= most):
            raise argparse.ArgumentTypeError(f'expected {least} to {most}, found "{text}"')
        return int(text)

    return parse
