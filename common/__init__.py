"""Small pieces that every layer uses: errors, translatable text, safe file writing."""
