"""Commands that get past a safeguard by turning it off. Such a fix is never proposed."""

from __future__ import annotations

import re

from otto.shell.command import Command

# In a flag, a variable or a setting, these say that some check is being overruled.
_OVERRULING = r"""(?ix)
    (?<![a-z]) (?: skip | ignore | allow | break | admin | legacy | hard | ssl | tls | strict )
  | force | verif | insecure | unsafe | bypass | disable | dangerous | unauthorized | trusted-host
  | hook | husky | gpg | no[-_] (?: check | sandbox | sign | frozen | audit | lock )
"""
# The short flags that do the same.
_SHORT_FLAGS = {"git": "f", "git commit": "n", "git branch": "D", "npm": "f", "curl": "k"}


def bypasses_guard(command: Command) -> bool:
    """Whether a command has `--force`, `--no-verify`, `HUSKY=0`, `sudo` or their like."""
    words = command.words
    settings = [word for word in words if word.startswith("-") or "=" in word]
    if "config" in command.arguments:
        settings += command.arguments
    if any(re.search(_OVERRULING, word.partition("=")[0]) for word in settings):
        return True
    letters = _SHORT_FLAGS.get(command.program, "") + _SHORT_FLAGS.get(command.name, "")
    if letters and any(re.fullmatch(rf"-[a-zA-Z]*[{letters}][a-zA-Z]*", word) for word in words):
        return True
    is_forced_refspec = command.name == "git push" and any(word[:1] == "+" for word in words)
    removes_lock = command.program == "rm" and any(word.endswith(".lock") for word in words)
    opens_to_all = command.program == "chmod" and "777" in words
    return is_forced_refspec or removes_lock or opens_to_all or "sudo" in words[: command.start]
