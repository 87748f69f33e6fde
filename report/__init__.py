"""Findings, the report, and its writers. Loads without Blender."""
