"""Makes a virtual environment with Scene Check in it: make_environment.py FOLDER BPY [EXTRAS]

BPY is a Blender version such as 4.5, or "auto" for one that suits a Python on this machine.
This script itself runs on any Python from 3.8.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = "Scripts" if os.name == "nt" else "bin"
DEFAULT_BPY = {"3.11": "4.5", "3.13": "5.2"}


def find_uv():
    local = ROOT / ".venv-uv"
    for uv in shutil.which("uv"), shutil.which("uv", path=local / PROGRAMS):
        if uv and subprocess.run([uv, "--version"], capture_output=True).returncode == 0:
            return uv
    venv.create(local, with_pip=True, clear=True)
    subprocess.run([local / PROGRAMS / "python", "-m", "pip", "install", "-q", "uv"], check=True)
    return local / PROGRAMS / "uv"


def installed_python(uv, version):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for request in version, *pyenv.glob(f"versions/{version}.*/bin/python"):
        command = [uv, "python", "find", "--system", "--no-project", request]
        found = subprocess.run(command, capture_output=True, text=True)
        if found.returncode == 0:
            return found.stdout.strip()
    return None


def main(folder, bpy, extras=""):
    uv = find_uv()
    if bpy == "auto":
        present = (version for version in DEFAULT_BPY if installed_python(uv, version))
        bpy = DEFAULT_BPY[next(present, "3.11")]
    version = "3.11" if float(bpy) < 5.1 else "3.13"
    python = Path(folder, PROGRAMS, "python")
    if not shutil.which(python.name, path=python.parent):
        wanted = installed_python(uv, version) or version  # uv downloads one that is missing
        if subprocess.run([uv, "venv", "-q", "--no-project", "-p", wanted, folder]).returncode:
            sys.exit(f"Blender {bpy} needs Python {version}. Install it and run make again.")
    # Blender 4.2 itself ships this numpy, while its wheel would take the newest.
    pins = [f"bpy=={bpy}.*", *(["numpy==1.24.*"] if bpy == "4.2" else [])]
    project = f"{ROOT}[{extras}]" if extras else ROOT
    print(f"Installing Blender {bpy} and Scene Check into {folder}", flush=True)
    sys.exit(
        subprocess.run([uv, "pip", "install", "-q", "-p", folder, *pins, "-e", project]).returncode
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
