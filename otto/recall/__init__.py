"""Finding the right memory: search, context packing and tripwire matching."""
