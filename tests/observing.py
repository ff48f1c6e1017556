"""Seeing from outside what Otto does: the files it opens, folders it lists and programs it runs."""

import os
import sys
from contextlib import contextmanager
from functools import cache

_listeners = []


@cache
def _add_audit_hook():
    """An audit hook cannot be removed, so one serves every listener."""

    def hook(event, args):
        for events, listener in _listeners:
            if event in events:
                listener(*args)

    sys.addaudithook(hook)


@contextmanager
def _listening(events, listener):
    _add_audit_hook()
    _listeners.append((events, listener))
    try:
        yield
    finally:
        _listeners.remove((events, listener))


def on_open(action):
    """In this context, call `action(path)` before each file is opened, with `/` in the path."""

    def listener(file, *_):
        if not isinstance(file, int):
            action(os.fsdecode(file).replace(os.sep, "/"))

    return _listening({"open"}, listener)


def on_listing(folder, action):
    """In this context, call `action()` before each listing of `folder`. It may raise OSError."""
    wanted = os.stat(folder)

    def listener(listed):
        """`listed` is a name, a descriptor, or None for the working folder."""
        if listed and os.path.exists(listed) and os.path.samestat(os.stat(listed), wanted):
            action()

    return _listening({"os.scandir", "os.listdir"}, listener)


@contextmanager
def files_opened():
    paths = []
    with on_open(paths.append):
        yield paths


@contextmanager
def listings_of(folder):
    """A list that gains an item each time that `folder` is listed."""
    listings = []
    with on_listing(folder, lambda: listings.append(folder)):
        yield listings


@contextmanager
def programs_started():
    """The words of each command that is started."""
    commands = []

    def listener(_, words, *rest):
        commands.append(words.split() if isinstance(words, str) else words)  # Windows joins them

    with _listening({"subprocess.Popen"}, listener):
        yield commands
