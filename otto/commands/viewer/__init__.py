"""The HTML page. Python gathers and parses; the page's scripts only lay out what they are given."""
