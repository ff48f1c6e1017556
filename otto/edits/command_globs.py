"""The `match` globs that stop a shell command which is quoted in prose."""

import glob
import re

# A program and its arguments, with no quotes, pipes or variables: `git push --force`.
SIMPLE_COMMAND = r"(?:\./)?[a-z][\w./-]*(?: [\w./:=@+~*-]+)*"


def globs_for(command: str) -> list[str]:
    """The globs that stop a command, with any further arguments.

    Those for `git push --force` also stop `git push origin --force`, but not `--force-with-lease`.
    """
    exact = glob.escape(command)
    globs = [exact, f"{exact} *"]
    # If all the flags come last, other arguments may also stand between the words and the flags.
    if words_then_flags := re.fullmatch(r"([^-]\S*(?: [^-\s]\S*)*)((?: -\S+)+)", exact):
        words, flags = words_then_flags.groups()
        globs += [f"{words} *{flags}", f"{words} *{flags} *"]
    return globs
