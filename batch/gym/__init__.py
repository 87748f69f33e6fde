"""BlenderGym: its data, its evaluator's files, and fair renders of scripts."""
