"""Many files at once: suites, their workers and their reports. Not part of the zip."""
