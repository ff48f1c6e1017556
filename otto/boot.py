"""`python -m otto.boot DIR`, the same as `otto boot DIR`."""

import sys

from otto.cli import run

if __name__ == "__main__":
    run(["boot", *sys.argv[1:]])
