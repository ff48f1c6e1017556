"""The laws, and the check of a memory against its code."""
