"""Jobs for the workers' tests, and ways to watch processes."""

import os
import subprocess
import sys
import time
from pathlib import Path

import bpy
import psutil

kept = []


def act(job):
    """Runs the job's code, and gives what it calls `value`."""
    names = {"bpy": bpy, "os": os, "sys": sys, "time": time, "kept": kept, "child": child}
    exec(job, names)
    return names.get("value")


def child(record):
    """Starts a process that would outlive the job, and writes both ids into the file."""
    sleeper = [sys.executable, "-c", "import time; time.sleep(120)"]
    pid = subprocess.Popen(sleeper, start_new_session=True).pid
    Path(f"{record}.draft").write_text(f"{os.getpid()} {pid}")
    os.replace(f"{record}.draft", record)


def recorded(record):
    return [int(pid) for pid in Path(record).read_text().split()]


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def assert_all_end(pids):
    assert pids
    eventually(lambda: not any(map(is_alive, pids)), 20)
