"""What Otto knows of each host, and the settings that make a host run it."""
