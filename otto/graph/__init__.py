"""A memory's files: finding, parsing, caching and safely writing them."""
