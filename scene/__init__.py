"""The only reader of Blender's scene data. It gives a plain snapshot of numpy arrays."""
