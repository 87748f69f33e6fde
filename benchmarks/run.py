"""Print the tables of docs/speed.md."""

import argparse
import importlib
import os
import tempfile

PARTS = "against_peers", "scaling", "interfaces", "suite", "gym"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default all")
    parser.add_argument("--toolbox", help="the 3D-Print Toolbox's folder; default from apt-get")
    parser.add_argument("--scenes", help="a folder of your own scenes, timed by each interface")
    parser.add_argument("--chart", help="draw the ratios to the peers in this image")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as user_folder:
        os.environ["BLENDER_USER_RESOURCES"] = user_folder
        for part in options.parts or PARTS:
            importlib.import_module(part).run(options)


if __name__ == "__main__":
    main()
