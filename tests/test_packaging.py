import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import version
from pathlib import Path

import bpy
import pytest
from scenes import block

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
MANIFEST = tomllib.loads((ROOT / "blender_manifest.toml").read_text())
PACKAGES = {
    ".".join(path.parent.relative_to(ROOT).parts)
    for top in ROOT.glob("*/__init__.py")
    for path in top.parent.rglob("__init__.py")
}
BLENDER = [f"{name}=={version(name)}" for name in ("bpy", "numpy")]
UV = [sys.executable, "-m", "uv", "--quiet"]
TASK = {"objects": [{"name": "Crate", "dimensions": [1, 1, 2]}]}

USE_THE_ZIP = """
import importlib.util, os, sys
import bpy

assert not importlib.util.find_spec("jsonschema") and not importlib.util.find_spec("scenecheck")
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True
)
name = "bl_ext.user_default.scenecheck"
assert name in bpy.context.preferences.addons
try:
    bpy.ops.wm.open_mainfile(filepath=os.path.abspath("crate.blend"))
    bpy.context.scene.scenecheck.task_path = "//task.json"
    bpy.ops.scenecheck.evaluate()
    bpy.ops.scenecheck.export_csv(filepath="//failures.csv")
finally:
    bpy.ops.preferences.addon_disable(module=name)
"""


def run(*command, cwd=None, code=0, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    result = subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, text=True, timeout=600
    )
    assert result.returncode == code, result.stdout + result.stderr
    return result.stdout


def environment_with(folder, *requirements):
    """The folder of its programs."""
    run(*UV, "venv", "--no-project", "-p", sys.executable, folder / "venv")
    run(*UV, "pip", "install", "-p", folder / "venv", *BLENDER, *requirements)
    return folder / "venv" / Path(sys.executable).parent.name


@pytest.fixture
def work(tmp_path):
    """A folder outside the checkout, with a scene that fails its task."""
    block("Crate")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "crate.blend"))
    (tmp_path / "task.json").write_text(json.dumps(TASK))
    return tmp_path


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    copy = tmp_path_factory.mktemp("source") / "scene-check"
    left_out = shutil.ignore_patterns(".*", "build", "dist", "wheels", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, copy, ignore=left_out)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Everything"]:
        run(*git, *arguments, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    run(sys.executable, ROOT / "tools/build_zip.py", out)
    (archive,) = out.iterdir()
    return archive


def test_every_package_is_listed():
    listed = PROJECT["tool"]["setuptools"]["packages"]
    assert set(listed) == {"scenecheck", *(f"scenecheck.{name}" for name in PACKAGES)}


def test_the_zip_and_the_wheel_have_one_version():
    assert MANIFEST["version"] == PROJECT["project"]["version"]


@pytest.mark.packaging
def test_the_zip_holds_the_add_on_and_wheels_for_every_platform(extension):
    names = zipfile.ZipFile(extension).namelist()
    tops = {name.partition("/")[0] for name in names}
    packages = {name.partition(".")[0] for name in PACKAGES} - {"batch"}
    root_files = {"LICENSE", "__init__.py", "blender_manifest.toml", "evaluation.py"}
    assert tops == packages | root_files | {"wheels"}
    assert not [name for name in names if "__pycache__" in name]
    assert sum("rpds" in name for name in names) == 2 * len(MANIFEST["platforms"])


@pytest.mark.packaging
def test_the_zip_installs_and_evaluates_where_jsonschema_is_absent(extension, work):
    python = environment_with(work) / "python"
    (work / "user").mkdir()
    run(python, "-c", USE_THE_ZIP, extension, cwd=work, BLENDER_USER_RESOURCES=str(work / "user"))
    assert b"Crate,dimensions,error" in (work / "failures.csv").read_bytes()


@pytest.mark.packaging
@pytest.mark.skipif("SCENECHECK_BLENDER" not in os.environ, reason="needs the full Blender program")
def test_the_installed_zip_gives_blender_the_command(extension, work):
    (work / "user").mkdir()

    def blender(line, *more, code=0):
        command = os.environ["SCENECHECK_BLENDER"], *line.split(), *more
        return run(*command, cwd=work, code=code, BLENDER_USER_RESOURCES=str(work / "user"))

    blender("--command extension install-file --repo user_default --enable", extension)
    out = blender("crate.blend --command scenecheck check --task task.json --csv f.csv", code=1)
    assert "FAIL (wrong_size)" in out and b"Crate,dimensions" in (work / "f.csv").read_bytes()
    bpy.ops.wm.stl_export(filepath=str(work / "crate.stl"))
    assert "PASS" in blender("--command scenecheck check crate.stl")
    blender("crate.blend --command scenecheck check --task gone.json", code=2)


@pytest.mark.packaging
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(repository, work, source):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(*UV, "build", "-p", sys.executable, "--out-dir", work / "dist", repository)
        (requirement,) = work.glob("dist/*.whl")
    command = environment_with(work, requirement) / "scenecheck"
    out = run(command, "check", "crate.blend", "--task", "task.json", cwd=work, code=1)
    assert "FAIL (wrong_size)" in out
