"""Otto: a tiered graph of markdown files that a language model keeps as its memory.

    >>> import otto
    >>> otto.Memory("example").validate(check=True).ok
    True

Only the names in `__all__` are public. They are listed once, in `__init__.pyi`, where type
checkers and editors see them. Each is imported when it is first used.
"""

import os

__version__ = "0.2.0"


def _public_names() -> dict[str, str]:
    """The module of each public name, from the stub's lines `from MODULE import NAME as NAME`."""
    stub = __loader__.get_data(os.path.join(__path__[0], "__init__.pyi")).decode()
    imports = [line.split() for line in stub.splitlines() if line.startswith("from ")]
    return {words[3]: words[1] for words in imports}


_MODULE_OF = _public_names()
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'otto' has no attribute {name!r}")
    module = __import__(_MODULE_OF[name], fromlist=[name])
    globals()[name] = getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
