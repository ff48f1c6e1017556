"""Text that knows nothing of a graph: decoding, YAML, markdown, words, dates and secrets."""
