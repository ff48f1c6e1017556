"""The terms that a file of code holds: identifiers, make targets and package scripts.

A term is an identifier itself, or a kind and a name: `make target:test`.
"""

from __future__ import annotations

import json
import re
import string
from collections.abc import Collection
from fnmatch import fnmatchcase

from otto.drift.references import MAKE_TARGET, NAME, SCRIPT, Reference
from otto.drift.worktree import LARGEST_FILE

# A name that is left only in a manual, a changelog or a lock file is gone from the code.
_NOT_CODE = re.compile(
    r"(?i).*(?:\.(?:md|mdx|mdc|markdown|rst|md\.\w+|adoc|cursorrules|lock|sum|map|svg|log|jsonl|patch|diff"
    r"|png|jpe?g|gif|webp|ico|pdf|woff2?|mp4|zip)|[.-]lock\.\w+|\.min\.\w+|\b(?:change(?:s|log)|news)(?:\.txt)?)"
)
_MAKEFILE = re.compile(r"(?:.*/)?(?:GNUmakefile|[Mm]akefile(?:\.\w+)?|.*\.(?:mk|mak|make))")
# `a b: needs`, and the recipe under it. `a := b` sets a variable.
_MAKE_RULE = re.compile(r"(?m)^([\w./%$][^\n:=#]*)::?(?![:=])(.*(?:\n\t.*)*)")
_FEW = 16  # terms
WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_ONLY_WORDS = bytes(byte if byte in WORD_BYTES else ord(" ") for byte in range(256))


def term_of(reference: Reference) -> str:
    return reference.text if reference.kind == NAME else f"{reference.kind}:{reference.text}"


def is_code(path: str) -> bool:
    return not _NOT_CODE.fullmatch(path)


def is_readable(data: bytes) -> bool:
    """Whether these bytes are text, by git's own test, and of a size that people write."""
    return len(data) <= LARGEST_FILE and b"\0" not in data[:8000]


def terms_in(path: str, data: bytes, wanted: set[str]) -> set[str]:
    """Those of the wanted terms that a file holds."""
    defined = scripts_in(path, data)
    scripts = wanted.intersection(defined)
    if not defined and _is_package(path):  # in the middle of a merge, it is not JSON
        names = set(re.findall(r'"([^"\n]+)" *:', data.decode(errors="replace")))
        scripts = wanted.intersection(f"{SCRIPT}:{name}" for name in names)
    if _MAKEFILE.fullmatch(path):
        scripts.update(term for term in wanted if _may_be_made(term, defined, data))
    # To look for a few words is quicker than to split the file.
    if len(wanted) <= _FEW and not any(term.encode() in data for term in wanted):
        return scripts
    return scripts | wanted.intersection(words_in(data))


def _may_be_made(term: str, rules: Collection[str], makefile: bytes) -> bool:
    """Whether a target fits a rule such as `test-%:`, or is in a variable, beside `$(STEPS):`."""
    if not term.startswith(f"{MAKE_TARGET}:"):
        return False
    for rule in rules:
        if "%" in rule and name_of(rule) != "%" and fnmatchcase(term, rule.replace("%", "*")):
            return True
    value = rf"(?m)^\w+ *[:+?]?=(?:.*\\\r?\n)*.*(?<![\w./-]){re.escape(name_of(term))}(?!\S)"
    has_variable_rule = any("$" in rule for rule in rules)
    return has_variable_rule and bool(re.search(value.encode(), makefile))


def is_script(term: str) -> bool:
    return ":" in term


def name_of(term: str) -> str:
    """The term as it is written: `test` for `make target:test`."""
    return term.partition(":")[2] or term


def words_in(data: bytes) -> list[str]:
    return data.translate(_ONLY_WORDS).decode().split()


def scripts_in(path: str, data: bytes) -> dict[str, str]:
    """The term of each make target or package script that a file defines, with what it runs."""
    if _is_package(path):
        return _package_scripts(data)
    if _MAKEFILE.fullmatch(path):
        rules = _MAKE_RULE.findall(data.decode(errors="replace").replace("\r", ""))
        return {f"{MAKE_TARGET}:{name}": body for names, body in rules for name in names.split()}
    return {}


def _is_package(path: str) -> bool:
    return path.rpartition("/")[2] == "package.json"


def _package_scripts(data: bytes) -> dict[str, str]:
    """A package's scripts. Its dependencies count too, as `yarn eslint` runs one of those."""
    try:
        package = json.loads(data)
        tools = [*package.get("dependencies", ()), *package.get("devDependencies", ())]
        scripts = dict.fromkeys(tools, "") | package.get("scripts", {})
        return {f"{SCRIPT}:{name}": str(command) for name, command in scripts.items()}
    except (ValueError, TypeError, AttributeError, RecursionError):
        return {}
