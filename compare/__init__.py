"""A scene against a goal scene: renders and distances."""
