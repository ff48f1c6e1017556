"""Whether a command or a path sets off a gotcha."""
