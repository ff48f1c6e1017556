"""The shape of the package, and that the manual keeps up with it."""

import ast
import re
import sys

import otto
from otto.cli.parser import every_command
from otto.graph.config import Config, setting_name
from otto.laws import LAWS

from support import PROJECT, python

ORDER = [
    "errors",
    "progress",
    "text",
    "files",
    "layouts",
    "catalog",
    "graph",
    "tripwires",
    "store",
    "usage",
    "render",
    "model",
    "recall",
    "laws",
    "edits",
    "sleep",
    "operations",
    "viewer",
    "commands",
    "memory",
    "output",
    "hosts",
    "cli",
]


def imports(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_a_package_imports_only_the_standard_library_and_those_before_it():
    for file in (PROJECT / "otto").rglob("*.py"):
        home = file.relative_to(PROJECT / "otto").parts[0].removesuffix(".py")
        allowed = ORDER[: ORDER.index(home) + 1] if home in ORDER else ORDER
        for module in imports(file):
            top, *inner = module.split(".")
            assert top == "otto" or top in {*sys.stdlib_module_names, "tomllib"}, file
            assert top != "otto" or not inner or inner[0] in allowed, (file, module)


def test_the_public_names_load_lazily():
    assert [getattr(otto, name).__name__ for name in otto.__all__] == otto.__all__
    code = "import otto, sys; print([name for name in sys.modules if 'otto.' in name])"
    assert python("-c", code).stdout == "[]\n"


def test_the_spec_gives_every_law_as_the_code_does_and_every_setting():
    spec = (PROJECT / "SPEC.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \| (error|warning) \| (.*?) \| (.*) \|$", spec)
    assert rows == [(law.id, law.level, *law.manual) for law in LAWS.values()]
    assert [field for field in Config._fields if f"`{setting_name(field)}`" not in spec] == []


def test_the_reference_has_every_command_and_flag():
    reference = (PROJECT / "docs" / "commands.md").read_text("utf-8")
    for command in every_command():
        (usage,) = re.findall(rf"(?m)^otto {command.name}\b.*(?:\n {{4,}}\S.*)*", reference)[:1]
        flags = [argument.name for argument in command.arguments if argument.is_flag]
        assert [flag for flag in flags if flag not in usage] == []
