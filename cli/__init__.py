"""The `scenecheck` command: arguments in, exit code out."""
