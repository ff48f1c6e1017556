"""Giving memory back: boot, search, context, and the optional model."""
