"""Each write as a plan: a Draft of the files that it will change. Nothing here writes."""
