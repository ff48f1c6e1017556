"""Consolidation: logs roll up, and dreams propose what to keep, merge and forget."""
