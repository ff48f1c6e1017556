"""Ledger files: named blocks, each sealed with a hash that covers the one before."""

import re
from typing import NamedTuple

from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.layouts import ERRATA
from otto.graph.node import NodeInfo
from otto.text.display import one_line, quoted
from otto.text.lines import LineCounter, trim
from otto.text.links import split_target
from otto.text.markdown import prose
from otto.text.names import nearest
from otto.text.secrets import mask
from otto.text.sections import sections_of, slug

CLAIMS = "ledger/ledger.md"
ERRATA_THROUGH = "errata_through"
START = "start"
_SEAL = r"(?m)^Sealed (\S+)(?: by (.+))?, after (start|[0-9a-f]{32}), hash ([0-9a-f]{32})[ \t]*$"
_CORRECTS = r"Corrects \[\[([^\[\]|\n]+)\]\]"


class Seal(NamedTuple):
    """A block's last line. `after` is the hash of the block before, or `start`."""

    time: str
    agent: str
    after: str
    hash: str


class LedgerBlock(NamedTuple):
    """A `##` heading and its text. `trailer` is any text that follows the seal."""

    name: str
    text: str
    line: int
    seal: Seal | None = None
    trailer: str = ""

    @property
    def corrects(self) -> str:
        """The link target in a leading `Corrects [[ledger#name]]`, or empty if there is none."""
        found = re.match(_CORRECTS, self.text)
        return found[1] if found else ""

    def digest(self, time: str, agent: str, after: str) -> str:
        """The hash of the block. Space at the ends of lines is left out, as editors trim it."""
        import hashlib  # slow to import

        lines = [after, time, agent, self.name, *map(str.rstrip, self.text.split("\n"))]
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:32]

    def sealed(self, time: str, agent: str, after: str) -> "LedgerBlock":
        return self._replace(seal=Seal(time, agent, after, self.digest(time, agent, after)))

    def written(self) -> str:
        """The block as markdown, with its seal if it has one."""
        if not self.seal:
            return f"## {self.name}\n\n{self.text}\n"
        time, agent, after, digest = self.seal
        signature = f" by {agent}" if agent else ""
        seal = f"Sealed {time}{signature}, after {after}, hash {digest}"
        return f"## {self.name}\n\n{self.text}\n\n{seal}\n"


def blocks_of(text: str) -> list[LedgerBlock]:
    """The blocks in the text of a ledger file."""
    lines = LineCounter(text)
    return [
        _block(section.title, text[section.content : section.end], lines.line_at(section.start))
        for section in sections_of(text)
        if section.level == 2
    ]


def head_path(path: str) -> str:
    """The path of the file that stores a ledger's last hash, which reveals a truncated ledger."""
    return path[: -len(".md")] + ".head"


class Ledger:
    """The blocks of every ledger file of a graph, and the errata that correct them."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.files = {
            node.path: blocks_of(graph.unmasked_text(node)) for node in graph.tier("ledger")
        }
        self._by_name = _index_by_name(self.files)
        self.errata = self.files.get(ERRATA, [])
        self._corrections: dict[tuple[str, LedgerBlock], list[LedgerBlock]] = {}
        for erratum in self.errata:
            if cited := self.cited(erratum.corrects, ERRATA):
                self._corrections.setdefault(cited, []).append(erratum)

    def block(self, path: str, name: str) -> LedgerBlock | None:
        """The block of the ledger file at `path` with this name, ignoring case and punctuation."""
        return self._by_name.get((path, name)) or self._by_name.get((path, lookup_name(name)))

    def find(self, name: str) -> tuple[str, LedgerBlock]:
        """The path and block for `p95` or `ledger#p95`. Raises unless exactly one matches."""
        name = name.strip().removeprefix("[[").removesuffix("]]")
        if cited := self.cited(name, ""):
            return cited
        found = [(path, block) for path in self.files if (block := self.block(path, name))]
        if len(found) > 1:
            links = " or ".join(self.link_to(path, block) for path, block in found)
            raise OttoError(f"more than one block is named {quoted(name)}", f"say {links}")
        if not found:
            near = nearest(name, [block.name for blocks in self.files.values() for block in blocks])
            cure = f"did you mean {mask(near)}?" if near else "`otto ledger show` lists them"
            raise OttoError(f"no block is named {quoted(name)}", cure)
        return found[0]

    def cited(self, link: str, source: str) -> tuple[str, LedgerBlock] | None:
        """The path and block that a wikilink in the file `source` cites, or None."""
        target, name = split_target(link)
        nodes = self._graph.names.find(target, source) if name else []
        block = self.block(nodes[0].path, name) if nodes else None
        return (nodes[0].path, block) if block else None

    def corrections(self, path: str, block: LedgerBlock) -> list[LedgerBlock]:
        """The errata that correct a block, or correct its corrections, in their order."""
        found = list(self._corrections.get((path, block), ()))
        for erratum in found:  # the list grows as it is walked
            further = self._corrections.get((ERRATA, erratum), ())
            found += [correction for correction in further if correction not in found]
        return sorted(found, key=lambda erratum: erratum.line)

    def outdated_citations(self, node: NodeInfo) -> list[tuple[str, int, LedgerBlock]]:
        """Each link that cites a corrected block, its line, and that block's last correction.

        A link is left out if the node also cites that correction.
        """
        citations = [
            (link, line, cited)
            for link, line in zip(node.links, node.link_lines, strict=True)
            if (cited := self.cited(link, node.path))
        ]
        all_cited = {cited for _, _, cited in citations}
        return [
            (link, line, errata[-1])
            for link, line, cited in citations
            if (errata := self.corrections(*cited)) and (ERRATA, errata[-1]) not in all_cited
        ]

    def errata_tail(self) -> list[LedgerBlock]:
        """The errata that the core and the state do not yet reflect.

        A node's `errata_through` names the last erratum that it reflects, and the earliest of these
        counts. If no node has that key, or one names no erratum, all the errata are returned.
        """
        names = [node.text_of(ERRATA_THROUGH) for node in self._graph.always_loaded]
        blocks = [self.block(ERRATA, name) for name in names if name]
        through = min((block.line if block else 0 for block in blocks), default=0)
        return [erratum for erratum in self.errata if erratum.line > through]

    def link_to(self, path: str, block: LedgerBlock) -> str:
        """The target of a wikilink that cites a block, as `ledger#p95`."""
        return f"{self._graph.by_path[path].name}#{one_line(mask(block.name))}"


def _block(name: str, content: str, line: int) -> LedgerBlock:
    """Parse what follows a heading into its text, seal and trailer. A seal in code is just text."""
    in_prose = re.search(_SEAL, prose(content))
    # `prose` blanks out code, so the seal's fields are read from the original text.
    fields = in_prose and re.match(_SEAL, content[in_prose.start() :])
    if not in_prose or not fields:
        return LedgerBlock(name, trim(content), line)
    text, trailer = content[: in_prose.start()], content[in_prose.end() :]
    return LedgerBlock(name, trim(text), line, Seal(*fields.groups("")), trailer.strip())


def lookup_name(name: str) -> str:
    """A block's name without case or punctuation, for lookups. One with no letters is unchanged."""
    return slug(name, 500) or name


def _index_by_name(files: dict[str, list[LedgerBlock]]) -> dict[tuple[str, str], LedgerBlock]:
    """Each block under its file's path with its name, and with the slug of its name.

    Where blocks compete for a key, an exact name wins, then a sealed block, then the first one.
    """
    index: dict[tuple[str, str], LedgerBlock] = {}
    for path, blocks in files.items():
        preferred_first = sorted(blocks, key=lambda block: (block.seal is None, block.line))
        for block in preferred_first:
            index.setdefault((path, block.name), block)
        for block in preferred_first:
            index.setdefault((path, lookup_name(block.name)), block)
    return index
