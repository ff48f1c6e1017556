"""The files of a graph as nodes, and the cache that saves reading them again."""
