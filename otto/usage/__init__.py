"""Which memories are used: the access log, access times, heat and verdicts."""
