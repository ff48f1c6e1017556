"""The public interface, which no later release may break."""

import inspect
import typing

import otto
from otto.checks.laws import LAWS
from otto.commands import mcp
from otto.commands.common.command import arguments_of
from otto.commands.servers import fractalmem
from otto.graph.config import Config, setting_name

from support import DATA, every_command


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [
        item.replace(annotation=item.empty)
        for item in parameters
        if item.name not in ("self", "memory")
    ]
    return str(inspect.Signature(bare))


def public_members(cls):
    return [(key, getattr(cls, key)) for key in sorted(vars(cls)) if not key.startswith("_")]


def python_surface():
    for name in otto.__all__:
        value = getattr(otto, name)
        if hasattr(value, "_fields"):  # these are the JSON fields too
            yield f"result {name}: {' '.join(value._fields)}"
        elif inspect.isfunction(value):
            yield f"function {name}{signature(value)}"
        else:
            yield f"class {name}{signature(value.__init__)}"
            for key, member in public_members(value):
                yield f"  {key}{signature(member) if callable(member) else ''}"


def spelled(argument):
    choices = argument.details.get("choices")
    return f"{argument.name}={'|'.join(choices)}" if choices else argument.name


def surface(folder):
    yield from python_surface()
    for command in every_command():
        yield f"command {command.name}: -h/--help {' '.join(map(spelled, arguments_of(command)))}"
    yield from (f"law {law.id}: {law.level}" for law in LAWS.values())
    yield from (f"setting {setting_name(field)}" for field in Config._fields)
    for server in (
        mcp.server_of(mcp.MemoryFinder(str(folder)), True),
        fractalmem.server_of(str(folder)),
    ):
        for tool in server.tools.values():  # those that are not listed too
            names = (key + "?" * (key not in tool.required) for key in tool.properties)
            yield f"tool {tool.name}: {' '.join(names)}".strip()


def test_the_public_surface_is_as_it_was_pinned(graph):
    """Add to surface.txt when you add to the surface. Taking from it breaks somebody's program."""
    assert list(surface(graph.root)) == (DATA / "surface.txt").read_text("utf-8").splitlines()


def test_recent_returns_the_public_type_change(graph):
    assert isinstance(graph.memory.recent().nodes[0], otto.Change)


def test_every_result_has_notices_and_every_dry_run_has_a_diff():
    for name, method in public_members(otto.Memory):
        if callable(method) and name not in ("nodes", "node"):
            hint = typing.get_type_hints(method)["return"]
            result, *_ = typing.get_args(hint) or [hint]
            wanted = {"notices"}
            if "dry_run" in inspect.signature(method).parameters:
                wanted |= {"written", "dry_run", "diff"}
            assert wanted <= set(result._fields), name
