"""`python -m otto COMMAND`. Or `python FOLDER/otto COMMAND`, for a clone that is not installed."""

import os
import sys

if __name__ == "__main__":
    if not __package__:
        sys.path[0] = os.path.dirname(os.path.abspath(sys.path[0]))
    from otto.cli import run

    run()
