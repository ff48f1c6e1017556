"""`python -m otto.librarian DIR`, the same as `otto librarian DIR`."""

import sys

from otto.cli import run

if __name__ == "__main__":
    run(["librarian", *sys.argv[1:]])
