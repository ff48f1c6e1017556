"""The shape of the package, and that the manual keeps up with it."""

import ast
import re
import sys
from functools import cache
from graphlib import TopologicalSorter

import otto
from otto.checks.laws import LAWS
from otto.graph.config import Config, setting_name

from support import PROJECT, every_command, python

ORDER = [
    "errors",
    "text",
    "graph",
    "tripwires",
    "checks",
    "usage",
    "edits",
    "recall",
    "sleep",
    "hosts",
    "commands",
    "cli",
]


def module_name(file):
    return ".".join(file.relative_to(PROJECT).with_suffix("").parts).removesuffix(".__init__")


FILES = {module_name(file): file for file in (PROJECT / "otto").rglob("*.py")}


@cache
def imports(module):
    """The modules that a module imports anywhere: in a function, or only for type checkers, too."""
    imported = set()
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            imported.update(source_of(node.module, alias.name) for alias in node.names)
    return imported


def source_of(module, name):
    """The module that `from MODULE import NAME` really loads."""
    if f"{module}.{name}" in FILES:
        return f"{module}.{name}"
    if module == "otto" and name in otto.__all__:
        return getattr(otto, name).__module__
    return module


def test_a_package_imports_only_the_standard_library_and_those_before_it():
    for name, file in FILES.items():
        home = file.relative_to(PROJECT / "otto").parts[0].removesuffix(".py")
        allowed = ORDER[: ORDER.index(home) + 1] if home in ORDER else ORDER
        for module in imports(name):
            top, *inner = module.split(".")
            assert top == "otto" or top in {*sys.stdlib_module_names, "tomllib"}, file
            assert top != "otto" or not inner or inner[0] in allowed, (file, module)


def test_no_files_import_each_other_in_a_circle():
    """`prepare` raises a CycleError that lists the circle."""
    edges = {module: imports(module) for module in FILES}
    # Every command takes a `Memory`, which names the commands only for type checkers.
    memory = "otto.commands.common.memory"
    edges[memory] = {module for module in edges[memory] if not module.startswith("otto.commands.")}
    TopologicalSorter(edges).prepare()


def test_no_command_imports_another():
    commands = {
        module for module in FILES if re.fullmatch(r"otto\.commands\.(?!servers|viewer)\w+", module)
    }
    assert [module for module in commands if imports(module) & commands] == []


def test_the_public_names_load_lazily():
    assert [getattr(otto, name).__name__ for name in otto.__all__] == otto.__all__
    code = "import otto, sys; print([name for name in sys.modules if 'otto.' in name])"
    assert python("-c", code).stdout == "[]\n"
    code = "import sys; from otto import Memory; print('otto.commands.boot' in sys.modules)"
    assert python("-c", code).stdout == "False\n"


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
