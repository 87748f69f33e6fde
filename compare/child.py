"""The script that `background.py` starts, in Blender's program or in Python. Its last argument is
the job's folder."""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

if __name__ == "__main__":
    # As an extension the package has another name, and that Blender hasn't enabled it.
    spec = spec_from_file_location("scenecheck", Path(__file__).parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    import_module("scenecheck.compare.job").run(Path(sys.argv[-1]))
