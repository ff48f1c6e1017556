"""Planning a write as a `Draft` of the files that it changes. `writer` commits the draft."""
