"""One module a command: each joins the packages before it, and defines its result."""
