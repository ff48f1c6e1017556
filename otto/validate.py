"""`python -m otto.validate DIR`, the same as `otto validate DIR`."""

import sys

from otto.cli import run

if __name__ == "__main__":
    run(["validate", *sys.argv[1:]])
