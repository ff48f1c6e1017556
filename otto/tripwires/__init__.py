"""Watching an agent's calls: which gotcha stops one, and which explains its failure."""
