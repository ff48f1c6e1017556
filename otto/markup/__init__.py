"""Markdown as a tree, for showing it: CommonMark, with GitHub's tables and with wikilinks."""
