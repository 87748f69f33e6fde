"""What checks are made of, and what they are handed."""
