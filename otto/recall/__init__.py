"""Finding the right memory: search and context packing."""
