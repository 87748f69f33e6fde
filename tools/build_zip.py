"""Builds the extension's zip with Blender's own builder: python tools/build_zip.py [FOLDER]"""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WHEEL_CACHE = ROOT / "wheels"
PIP_ONLY = {"batch", "__main__.py"}
PORTABLE_WHEELS = (
    "attrs==25.3.0",
    "jsonschema==4.26.0",
    "jsonschema_specifications==2025.9.1",
    "referencing==0.37.0",
    "typing_extensions==4.14.1",
)
# Blender 4.2.0 ignores the Python tag and takes the highest version, so 3.11 must have it.
RPDS_FOR_PYTHON = {"3.11": "rpds_py==2026.9.1", "3.13": "rpds_py==2026.6.3"}
WHEEL_PLATFORMS = {
    "linux-x64": "manylinux2014_x86_64",
    "macos-arm64": "macosx_11_0_arm64",
    "macos-x64": "macosx_11_0_x86_64",
    "windows-arm64": "win_arm64",
    "windows-x64": "win_amd64",
}


def download(requirements: tuple[str, ...], python: str, platform: str) -> list[Path]:
    folder = WHEEL_CACHE / "-".join((python, platform, *requirements)).replace("==", "_")
    if not folder.is_dir():
        WHEEL_CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=WHEEL_CACHE) as scratch:
            draft = Path(scratch, "draft")
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
            target = ["--only-binary=:all:", "--python-version", python, "--platform", platform]
            subprocess.run([*pip, *target, "--dest", draft, *requirements], check=True)
            draft.rename(folder)
    return sorted(folder.glob("*.whl"))


def wheels_for(platforms: list[str]) -> list[Path]:
    wheels = download(PORTABLE_WHEELS, "3.11", "any")
    for python, rpds in RPDS_FOR_PYTHON.items():
        for platform in platforms:
            wheels += download((rpds,), python, WHEEL_PLATFORMS[platform])
    return wheels


def stage(folder: Path) -> None:
    """Copies in what the zip holds: the root's modules and packages, the licence, the wheels."""
    packages = [path.parent for path in ROOT.glob("*/__init__.py")]
    for source in [*packages, *ROOT.glob("*.py"), ROOT / "LICENSE"]:
        if source.name not in PIP_ONLY:
            (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / source.name)
    manifest = (ROOT / "blender_manifest.toml").read_text()
    wheels = wheels_for(tomllib.loads(manifest)["platforms"])
    (folder / "wheels").mkdir()
    for wheel in wheels:
        shutil.copy(wheel, folder / "wheels")
    listed = json.dumps([f"./wheels/{wheel.name}" for wheel in wheels], indent=4)
    (folder / "blender_manifest.toml").write_text(
        manifest.replace("wheels = []", f"wheels = {listed}")
    )


def blender_ext(command: str, *arguments: str | Path) -> None:
    bpy_folder = Path(find_spec("bpy").origin).parent
    (scripts,) = bpy_folder.glob("*/scripts")
    program = scripts / "addons_core/bl_pkg/cli/blender_ext.py"
    tags = scripts / "modules/_bpy_internal/extensions/tags.py"
    subprocess.run([sys.executable, program, command, "--valid-tags", tags, *arguments], check=True)


def build(out: Path) -> Path:
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as built:
        stage(Path(source))
        blender_ext("build", "--source-dir", source, "--output-dir", built)
        (archive,) = Path(built).glob("*.zip")
        blender_ext("validate", archive)
        out.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(archive, out / archive.name))


if __name__ == "__main__":
    try:
        print(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
    except subprocess.CalledProcessError:
        sys.exit("The zip was not built; the cause is above.")
