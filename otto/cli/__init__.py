"""The `otto` command: arguments in, one call to `Memory`, text and an exit code out."""

from __future__ import annotations

import gc
import sys

from otto.errors import OttoError, reason

FINE, FOUND, FAILED, INTERRUPTED = 0, 1, 2, 130


def run(argv: list[str] | None = None) -> None:
    """Run one command as a whole process."""
    gc.disable()  # nodes form no cycles, and collecting among them costs a fifth of a run
    code = main(sys.argv[1:] if argv is None else argv)
    gc.freeze()  # or Python would collect once more as it exits
    sys.exit(code)


def main(argv: list[str]) -> int:
    if argv[:1] == ["hook"] and not {"-h", "--help"} & set(argv):
        from otto.hosts import hook  # which reads its own flags, since a usage error would block

        return hook.main(argv[1:])
    from otto.cli import output

    try:
        return _dispatch(argv)
    except OttoError as error:
        output.fail(error, "--json" in argv)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        output.fail(
            OttoError(place + reason(error), "put that right, then try again"), "--json" in argv
        )
    except KeyboardInterrupt:
        return INTERRUPTED
    return FAILED


def _dispatch(argv: list[str]) -> int:
    from otto.cli import output
    from otto.cli.arguments import MODEL_SETTINGS
    from otto.cli.parser import Help, parse
    from otto.memory import Memory

    try:
        command, folder, form, options = parse(argv)
    except Help as asked:
        output.emit([asked.text])
        return FINE
    # That of `import` is its source's, and `install` also passes it on to the hooks.
    layout = None if command.name == "import" else options.get("layout")
    if command.name not in ("import", "install"):
        options.pop("layout", None)
    models = {name: options.pop(name, None) for name in MODEL_SETTINGS}
    memory = Memory(folder, layout=layout, progress=output.Progress(), **models)
    result = (
        command.run(memory, **options)
        if command.run
        else getattr(memory, command.method)(**options)
    )
    if result is None:
        return FINE
    output.notify(result.notices)
    output.emit(command.show(result, form, memory))
    return FOUND if command.fails(result) else FINE
