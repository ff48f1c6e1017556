"""The only code that writes in a graph."""
