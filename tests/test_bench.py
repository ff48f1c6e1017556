"""The tools in tests/bench that other measurements rest on."""

import pytest

from bench.generate import generate
from support import Folder


@pytest.mark.parametrize(("nodes", "seed"), [(10, 0), (400, 1)])
def test_a_generated_graph_is_sound(tmp_path, nodes, seed):
    generate(tmp_path, nodes, seed)
    result = Folder(tmp_path).memory.validate(strict=True)
    assert (result.findings, result.nodes) == ([], nodes)


def test_the_seed_decides_the_bytes(tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("different", 2)):
        generate(tmp_path / name, 30, seed)
    first = Folder(tmp_path / "first").files()
    assert Folder(tmp_path / "again").files() == first
    assert Folder(tmp_path / "different").files() != first
