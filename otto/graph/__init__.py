"""A memory as a whole: its settings, its nodes by name and tier, and the links between them."""
