"""Whether a command, a path or an error sets off a gotcha."""
