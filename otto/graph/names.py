"""Finding the node that a link, or a user, means."""

from __future__ import annotations

import posixpath
from bisect import bisect_left
from functools import cached_property
from operator import attrgetter

from otto.catalog.node import Node, stem_of
from otto.text.links import beside, split_target
from otto.text.names import fold

_MANY = 8


class Names:
    """The nodes of one graph, by everything that they may be called."""

    def __init__(self, nodes: list[Node], attachments: list[str], above: str = "") -> None:
        """`above` is the path of a foreign folder, in which a link may start above it."""
        self._above = fold(above.replace("\\", "/"))
        self._nodes, self._attachments = nodes, attachments
        # Of two nodes with one name the first stands, and a name given beats a file's name.
        self.exact = {node.name: node for node in reversed(nodes) if node.named}
        if above:  # the files of a Fractal node share its name, which leads to its index
            self.exact |= {
                one.name: one for one in nodes if one.path.startswith(f"{one.name}/index.")
            }
        self._endings: dict[str, dict[str, list[Node]]] = {}

    def find(self, target: str, source: str = "", whole: bool = False) -> list[Node]:
        """The best matches for a link in the file `source`. More than one is an ambiguity.

        With `whole`, no part of the target is taken for a heading.
        """
        if target in self.exact:
            return [self.exact[target]]
        if "|" in target and not whole:
            first, _, second = target.partition("|")
            return self.find(first, source) or self.find(second, source)
        name = split_target(target)[0]
        if name == target or whole:
            return self._find(target, source)
        return self._find(target, source) or (self.find(name, source) if name else [])

    @cached_property
    def aliased(self) -> list[Node]:
        return [node for node in self._nodes if "aliases" in node.fields]

    def handle(self, node: Node) -> str:
        """What to call a node so that it is found again: its name if that is its alone."""
        return node.name if self.exact.get(node.name) is node else node.path

    def sharing_key(self, name: str) -> list[Node]:
        """The nodes that some spelling of this name may reach."""
        return self._by_key.get(key_of(name), [])

    def fits(self, name: str, node: Node) -> bool:
        return _rank(name, "", node) is not None

    @cached_property
    def former_paths(self) -> dict[str, Node]:
        return {alias: node for node in self.aliased for alias in node.list_of("aliases")}

    @cached_property
    def keys(self) -> set[str]:
        """The keys of all nodes and files. A link with any other key cannot resolve here."""
        return {*self._by_key, *self._files}

    def attachments_named(self, target: str) -> list[str]:
        """The files that are not nodes, such as a picture or a README, that go by this name."""
        wanted = fold(split_target(target.partition("|")[0])[0])
        return [
            path for path in self._files.get(key_of(wanted), ()) if self._leads_to(wanted, path)
        ]

    def _leads_to(self, name: str, path: str) -> bool:
        parts = [part for part in _bare(fold(name)).split("/") if part not in ("", ".", "..")]
        return f"{self._above}/{_bare(fold(path))}".endswith("/" + "/".join(parts))

    def _find(self, name: str, source: str) -> list[Node]:
        candidates = self.sharing_key(name)
        if not candidates:
            return []
        if len(candidates) > _MANY:
            candidates = self._likeliest(name, source) or candidates
        ranked = [(rank, node) for node in candidates if (rank := _rank(name, source, node))]
        if not ranked and self._above:
            return [node for node in candidates if "/" in name and self._leads_to(name, node.path)]
        best = min((rank for rank, _ in ranked), default=None)
        return [node for rank, node in ranked if rank == best]

    def _likeliest(self, name: str, source: str) -> list[Node]:
        """Among many files of one stem, such as `index.md`, the few that a link can mean."""
        table = self._by_ending(key_of(name))
        near = beside(source, name)
        found = [*table.get(f"/{_ending(name)}", ()), *table.get(f"/{_ending(near)}", ())]
        # In the order of paths, those that share the most folders with the source are next to it.
        fitting = table.get(_ending(name), [])
        at = bisect_left(fitting, source, key=attrgetter("path"))
        found += fitting[max(0, at - 2) : at + 2]
        return list({node.path: node for node in found}.values())

    def _by_ending(self, key: str) -> dict[str, list[Node]]:
        """The nodes with a key, by each ending of their paths, and by `/` and a whole name."""
        if key not in self._endings:
            table = self._endings[key] = {}
            for node in self._by_key[key]:
                parts = _ending(node.path).split("/")
                wholes = [node.path, *node.list_of("aliases"), *([node.name] if node.named else [])]
                endings = {"/".join(parts[depth:]) for depth in range(len(parts))}
                for ending in endings | {f"/{_ending(whole)}" for whole in wholes}:
                    table.setdefault(ending, []).append(node)
        return self._endings[key]

    @cached_property
    def _by_key(self) -> dict[str, list[Node]]:
        """Each node under the keys of its name, aliases and path."""
        table: dict[str, list[Node]] = {}
        for node in self._nodes:
            keys = {node.name, stem_of(node.path)}
            if "aliases" in node.fields:
                keys.update(node.list_of("aliases"))
            for key in set(map(key_of, keys)):
                table.setdefault(key, []).append(node)
        return table

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        table: dict[str, list[str]] = {}
        for path in self._attachments:
            table.setdefault(key_of(path), []).append(path)
        return table


def key_of(name: str) -> str:
    """What all the spellings of a name or path have in common: their last part, folded."""
    return fold(name).rpartition("/")[2].removesuffix(".md")


def _ending(name: str) -> str:
    return _bare(fold(name)).lstrip("/")


def _rank(name: str, source: str, node: Node) -> tuple[bool, int, int] | None:
    """How well `name` fits the node; lower is better. An exact fit beats any folded one."""
    near = beside(source, name).lstrip("/")
    for folded, spell in ((False, str), (True, fold)):
        wanted, path = _bare(spell(name)), _bare(spell(node.path))
        aliases = [_bare(spell(alias)) for alias in node.list_of("aliases")]
        fits = (
            wanted == _bare(spell(node.name)) and node.named,
            wanted in aliases,
            _bare(spell(near)) == path,
            wanted.lstrip("/") == path,
            path.endswith("/" + wanted),
            any(alias == _bare(spell(near)) or alias.endswith("/" + wanted) for alias in aliases),
        )
        if any(fits):
            way = fits.index(True)
            return folded, way, -_shared_folders(source, node.path) if way == 4 else 0
    return None


def _bare(path: str) -> str:
    return path[:-3] if path[-3:].lower() == ".md" else path


def _shared_folders(one: str, other: str) -> int:
    return posixpath.commonprefix([one, other]).count("/")
