"""Finding and reading the files in which hosts record their sessions."""
