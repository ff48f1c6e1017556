"""What a memory is: its text, frontmatter, links, dates and nodes, and how they are loaded."""
