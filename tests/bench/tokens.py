"""Otto's estimate of tokens against two real tokenizers, on what `context` packs.

Usage: python tests/bench/tokens.py FOLDER...

Each query is the name of one of the folder's notes, and the budget is 600 tokens. It prints the
median and the range of each tokenizer's count over Otto's. It needs `pip install tiktoken`.
"""

import random
import statistics
import sys
from pathlib import Path

import tiktoken

sys.path.insert(0, str(Path(__file__).parents[2]))
from otto import Memory

QUERIES = 40


def packed_blocks(folder):
    notes = sorted(Path(folder).rglob("*.md"))
    memory = Memory(folder, layout="notes")
    for note in random.Random(1).sample(notes, min(QUERIES, len(notes))):
        block = memory.context(note.stem, budget=600)
        if block.sources:
            yield block


def main(folders):
    for folder in folders:
        blocks = list(packed_blocks(folder))
        print(f"{folder}: {len(blocks)} blocks")
        for name in ("o200k_base", "cl100k_base"):
            encode = tiktoken.get_encoding(name).encode_ordinary
            ratios = [len(encode(block.text)) / block.tokens for block in blocks]
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            print(f"  {name:12} {statistics.median(ratios):.2f} ({spread})")


if __name__ == "__main__":
    main(sys.argv[1:])
