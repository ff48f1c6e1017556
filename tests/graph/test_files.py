"""Reading files, and spelling their paths."""

import ntpath
import os
from types import SimpleNamespace

import pytest

from otto.graph import files


@pytest.mark.parametrize(
    ("file", "path"), [(r"C:\p\memory\notes\a.md", "notes/a.md"), (r"D:\q\a.md", "D:/q/a.md")]
)
def test_a_windows_path_has_slashes_even_on_another_drive(monkeypatch, file, path):
    windows = SimpleNamespace(**{**vars(os), "path": ntpath, "sep": "\\"})
    monkeypatch.setattr(files, "os", windows)
    assert files.relative(file, r"C:\p\memory") == path


def test_a_file_that_grew_since_it_was_listed_is_read_whole(graph):
    seen = os.stat(graph.write("a.md", "Short") / "a.md")
    assert files.read_bytes(str(graph.write("a.md", "Longer now") / "a.md"), seen) == b"Longer now"
