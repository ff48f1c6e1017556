"""The read floor: walk a folder and read every file, and nothing else."""

import os
import sys


def read_all(folder):
    for entry in os.scandir(folder):
        if entry.is_dir():
            read_all(entry.path)
        elif entry.name.endswith(".md") and entry.name != "GRAPH.md":
            fd = os.open(entry.path, os.O_RDONLY | getattr(os, "O_NOATIME", 0))
            os.read(fd, 65536)
            os.close(fd)


read_all(sys.argv[1])
