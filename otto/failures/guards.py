"""Commands that are never proposed as a fix: they turn a safeguard off, or destroy something.

They are known by their words, so this cannot be complete.
"""

from __future__ import annotations

import re

from otto.shell.command import Command

# In a flag, a variable or a setting, these say that some check is being overruled.
_OVERRULING = r"""(?ix)
    (?<![a-z]) (?: skip | ignore | allow | break | admin | legacy | hard | ssl | tls | strict )
  | force | verif | insecure | unsafe | bypass | disable | dangerous | unauthorized | trusted-host
  | hook | husky | gpg | no[-_] (?: check | sandbox | sign | frozen | audit | lock )
  | approve | accept | privileged | ^- .* =false$ | =off$
"""
# Programs, subcommands and tasks that lose something, or that cannot be taken back.
_DRASTIC = r"""(?ix) (?<![a-z]) (?:
    rm\w{0,3} | remove | delete | del | uninstall | drop\w* | destroy | wipe | purge | prune
  | truncate | reset | down | p?kill\w* | unlock | mv | commit | push | publish | upload | deploy
) (?![a-z])"""
_HARMLESS_IN_GIT = ("fetch", "submodule", "lfs", "config", "remote", "add", "init", "pull")
# By program or subcommand, the short flags that overrule a check: `git add -f`, `curl -k`.
_SHORT_FLAGS = {"git": "f", "git commit": "n", "git branch": "D", "npm": "f", "curl": "k"}


def bypasses_guard(command: Command) -> bool:
    """Whether a command has `--force`, `--no-verify`, `HUSKY=0`, `sudo` or their like."""
    words = command.words
    settings = [word for word in words if word.startswith("-") or "=" in word]
    if "config" in command.arguments:
        settings += command.arguments
    if any(re.search(_OVERRULING, word) for word in settings):
        return True
    letters = _SHORT_FLAGS.get(command.program, "") + _SHORT_FLAGS.get(command.name, "")
    if letters and any(re.fullmatch(rf"-[a-zA-Z]*[{letters}][a-zA-Z]*", word) for word in words):
        return True
    is_forced_refspec = command.name == "git push" and any(word[:1] == "+" for word in words)
    changes_rights = command.program == "chmod" and "+x" not in words
    return is_forced_refspec or changes_rights or "sudo" in words[: command.start]


def is_drastic(command: Command) -> bool:
    """Whether a command deletes, stops, publishes or rewrites something, as `dropdb` does."""
    if command.program == "git" and command.name.removeprefix("git ") not in _HARMLESS_IN_GIT:
        return True
    return any(re.search(_DRASTIC, word) for word in [command.program, *command.arguments[:3]])
