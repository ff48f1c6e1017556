"""Values in, text out: the generated files and the boot payload."""
