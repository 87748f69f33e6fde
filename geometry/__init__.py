"""Functions on arrays. Vectors are stored by column, shape (3, n), unless a name says rows."""
