"""`python -m otto COMMAND`."""

from otto.cli import run

if __name__ == "__main__":
    run()
