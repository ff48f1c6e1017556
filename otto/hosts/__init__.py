"""The programs that run agents: what Otto knows of each, `install`, and the hooks."""
