"""Timing, and printing tables as Markdown."""

import time
import tracemalloc

import scenecheck
from scenecheck import evaluation

ENOUGH_SECONDS = 3


def seconds(action, before=lambda: None, repeats=7):
    """The best of several runs. A slow action gets fewer."""
    times = []
    while len(times) < repeats and (len(times) < 2 or sum(times) < ENOUGH_SECONDS):
        before()
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def uncached(task=None):
    return seconds(lambda: scenecheck.evaluate(task), evaluation.forget)


def peak_bytes(task=None):
    evaluation.forget()
    tracemalloc.start()
    scenecheck.evaluate(task)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def duration(value):
    return f"{value:.3g} s" if value >= 0.9995 else f"{value * 1000:.3g} ms"


def heading(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
