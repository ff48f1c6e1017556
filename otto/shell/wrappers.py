"""The words that only lead up to a program, such as `A=1`, `sudo -u app` and `uv run`."""

from __future__ import annotations

import re

_MOST_LAYERS = 30
_WINDOWS_SUFFIXES = (".exe", ".cmd", ".bat")
_KEYWORDS = frozenset(("if", "then", "elif", "else", "while", "until", "do", "!", "{", "&"))
# A statement that opens with one of these runs no program.
_GRAMMAR = _KEYWORDS | {"for", "foreach", "select", "fi", "done", "esac", "}"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(?:\[[^\]]*\])?\+?=")


class _Wrapper:
    """What comes between a wrapper and its program.

    `with_value` lists the options that take the next word; or `without_value` the few that do
    not. `operands` counts the other words, such as the seconds of `timeout`. With one of the words
    in `idle`, it runs nothing.
    """

    def __init__(
        self, with_value: str = "", operands: int = 0, idle: str = "", without_value: str = ""
    ) -> None:
        self.operands = operands
        self.idle = idle.split()
        self._with_value = with_value.split()
        self._without_value = without_value.split()

    def takes_value(self, option: str) -> bool:
        if "=" in option or option == "--":
            return False
        if not option.startswith("--"):
            if not option[1:].isalpha():
                return False  # it holds its value, as `-n5` does
            option = f"-{option[-1]}"  # of `-iu`, the last letter decides
        if self._without_value:
            return option not in self._without_value
        return option in self._with_value


_UV = _Wrapper(
    "--with --with-requirements --from --python -p --project --directory --package --extra --group"
    " --env-file --index"
)
_CONTAINER = _Wrapper(
    operands=1,
    without_value="-d -i -t -T -P -q --rm --detach --interactive --tty --init --privileged"
    " --read-only --no-deps --build --service-ports --remove-orphans",
)
_ANY_EXEC = _Wrapper("-p --package")
_SSH = _Wrapper("-i -p -o -l -F -J -L -R -D", operands=1)
# By name, or by name and subcommand.
_WRAPPERS = {
    **dict.fromkeys(("nohup", "exec", "builtin", "setsid", "stdbuf", "caffeinate"), _Wrapper()),
    **dict.fromkeys(("corepack", "cross-env", "xcrun", "xvfb-run", "rtk", "rtk proxy"), _Wrapper()),
    **dict.fromkeys(("sudo", "doas"), _Wrapper("-u -g -D --user", idle="-l")),
    **dict.fromkeys(("timeout", "gtimeout"), _Wrapper("-s -k --signal", operands=1)),
    **dict.fromkeys(("npx", "bunx", "bun x", "pnpm dlx", "yarn dlx"), _Wrapper("-p --package")),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "pipx run"), _Wrapper()),
    "coverage run": _Wrapper("--source"),
    "aws-vault exec": _Wrapper("-d --duration", operands=1),
    **dict.fromkeys(("uv run", "uvx"), _UV),
    **dict.fromkeys(("docker exec", "docker run", "podman exec", "podman run"), _CONTAINER),
    **dict.fromkeys(("docker-compose exec", "docker-compose run"), _CONTAINER),
    **dict.fromkeys(("bundle exec", "npm exec", "pnpm exec", "yarn exec"), _ANY_EXEC),
    "command": _Wrapper(idle="-v -V"),
    "env": _Wrapper("-u -C --unset"),
    "time": _Wrapper("-f -o"),
    "nice": _Wrapper("-n"),
    "watch": _Wrapper("-n --interval"),
    "xargs": _Wrapper("-I -n -P -L -d -a -s"),
    "sshpass": _Wrapper("-p -f"),
    "flock": _Wrapper("-w", operands=1),
    "wsl": _Wrapper("-d -u --cd"),
    "dotenv": _Wrapper("-e -f"),
    "conda run": _Wrapper("-n -p --name"),
    "direnv exec": _Wrapper(operands=1),
    "git bisect": _Wrapper(operands=1, idle="start good bad old new skip reset log"),
}
# For most tools, `TOOL run ... -- WORDS` runs the words. These pass them to a project's script.
_SCRIPT_RUNNERS = frozenset(("npm", "pnpm", "yarn", "bun", "deno", "cargo", "go", "dotnet", "mise"))
# Programs in which any option may come before the subcommand.
WITH_SUBCOMMANDS = frozenset(
    ("git", "gh", "npm", "pnpm", "yarn", "bun", "pip", "pip3", "uv", "cargo", "go", "mise", "make",
     "docker", "docker-compose", "podman", "kubectl", "helm", "terraform", "aws")
)  # fmt: skip
# Options before a subcommand that take the next word: in any program, and in those above.
_GLOBAL_OPTIONS = ("-C", "-c", "-n", "--namespace", "--context", "--profile")
_MORE_GLOBAL_OPTIONS = frozenset(
    ("--git-dir", "--work-tree", "-R", "--repo", "--prefix", "-F", "--filter", "-w", "--workspace",
     "--cwd", "--dir", "--directory", "--project", "-f", "--file", "-p", "--project-name", "-H",
     "--env-file", "--kubeconfig", "--kube-context", "--region")
)  # fmt: skip


def program_name(word: str) -> str:
    """The name of the program that a word runs: `git` for `/usr/bin/git` and `C:\\bin\\Git.exe`."""
    name = word.rpartition("/")[2].rpartition("\\")[2]
    return name[:-4].lower() if name.lower().endswith(_WINDOWS_SUFFIXES) else name


def is_program(word: str) -> bool:
    """Whether the first word of a command names a program: not grammar, and not a phrase."""
    is_phrase = " " in program_name(word) and not word.startswith(("./", "/"))
    return word not in _GRAMMAR and not is_phrase and not is_assignment(word)


def is_assignment(word: str) -> bool:
    return "=" in word and bool(_ASSIGNMENT.match(word))


def layers_of(words: list[str]) -> list[int]:
    """Where each assignment or wrapper begins, and last the program.

    `A=1 uv run pytest -q` gives 0, 1 and 3.
    """
    starts = [0]
    while len(starts) <= _MOST_LAYERS and len(words) - starts[-1] > 1:
        length = _length_of_wrapper(words[starts[-1] :])
        if not length or starts[-1] + length >= len(words):
            break
        starts.append(starts[-1] + length)
    return starts


def from_subcommand(program: str, arguments: list[str]) -> list[str]:
    """The arguments without the options before a subcommand: `push` for `-C api push`."""
    has_subcommands = program in WITH_SUBCOMMANDS
    index = 0
    while index < len(arguments):
        word = arguments[index]
        if word in _GLOBAL_OPTIONS or (has_subcommands and word in _MORE_GLOBAL_OPTIONS):
            index += 2
        elif word.startswith(("-", "+")) and (has_subcommands or "=" in word):
            index += 1
        elif word == "compose" and program in ("docker", "podman"):  # with options of its own
            return [word, *from_subcommand("docker-compose", arguments[index + 1 :])]
        else:
            return arguments[index:]
    return arguments


def remote_words(ssh_arguments: list[str]) -> list[str]:
    """The command that `ssh` is to run: what comes after its options and its host."""
    return ssh_arguments[_skip_arguments(ssh_arguments, 0, _SSH) :]


def _length_of_wrapper(words: list[str]) -> int:
    """How many of two words or more belong to a wrapper at their start; 0 if there is none."""
    if words[0] in _KEYWORDS or is_assignment(words[0]):
        return 1
    if words[0] == "function":
        return 2
    name = program_name(words[0])
    if name.rstrip("0123456789.") in ("python", "py") and "-m" in words:
        index = words.index("-m")
        return index + 1 if all(word.startswith("-") for word in words[1:index]) else 0
    arguments = from_subcommand(name, words[1:])
    if name in ("docker", "podman") and arguments[0] in ("compose", "container"):
        arguments = arguments[1:] or arguments
    subcommand = arguments[0]
    after_subcommand = len(words) - len(arguments) + 1
    if wrapper := _WRAPPERS.get(f"{name} {subcommand}"):
        return _skip_arguments(words, after_subcommand, wrapper)
    if name in _WRAPPERS:
        return _skip_arguments(words, 1, _WRAPPERS[name])
    runs_any_program = subcommand in ("exec", "x") or (
        subcommand == "run" and name not in _SCRIPT_RUNNERS
    )
    if runs_any_program and "--" in arguments:
        return words.index("--") + 1
    return _skip_arguments(words, after_subcommand, _ANY_EXEC) if subcommand == "exec" else 0


def _skip_arguments(words: list[str], index: int, wrapper: _Wrapper) -> int:
    """The index of the first word, from `index` on, that is not the wrapper's own."""
    operands = wrapper.operands
    while index < len(words):
        word = words[index]
        if word in wrapper.idle:
            return 0
        if word.startswith("-"):
            index += 2 if wrapper.takes_value(word) else 1
        elif operands:
            operands -= 1
            index += 1
        else:
            break
    return index
