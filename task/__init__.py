"""Tasks: schema, loading, lengths, tiers and name matching. Loads without Blender."""
