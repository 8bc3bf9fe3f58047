"""Outputs that appear whole or not at all, and never in place of an input."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from depth_sr_ros.errors import InputError

_Identity = tuple[int, int]  # device and inode, which every name and link of a file shares
_inputs: ContextVar[set[_Identity] | None] = ContextVar("inputs", default=None)


def _identity(path: Path) -> _Identity | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_dev, status.st_ino


@contextmanager
def inputs_protected() -> Iterator[None]:
    """Within the block, no output replaces a file that was given to `note_input`, under any name."""
    token = _inputs.set(set())
    try:
        yield
    finally:
        _inputs.reset(token)


def note_input(path: Path) -> None:
    """Readers of users' files call this. It has no effect outside `inputs_protected`."""
    inputs = _inputs.get()
    if inputs is not None and (identity := _identity(path)):
        inputs.add(identity)


def refuse_existing(path: Path, overwrite: bool) -> None:
    """Raise unless `path` is free or may be replaced. Call it before long work, to fail early."""
    try:
        identity = _identity(path)
    except OSError as error:  # such as a loop of links, or a file where a folder should be
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    inputs = _inputs.get() or set()
    if identity in inputs:
        raise InputError(f"{path} is also an input; write the result elsewhere")
    if path.is_dir() and any(_identity(file) in inputs for file in path.iterdir() if file.is_file()):
        raise InputError(f"{path} holds the input; write the result elsewhere")
    if identity and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a device, pipe or socket; write the result to a file")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} already exists; choose another name or pass --overwrite")


@contextmanager
def atomic_output(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path of the same name; what the block creates there becomes `path`.

    A file replaces only a file and a folder only a folder. If the block raises, nothing changes.
    """
    refuse_existing(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        draft, replaced = Path(scratch) / path.name, Path(scratch) / f"{path.name}.replaced"
        yield draft
        refuse_existing(path, overwrite)
        try:
            if draft.is_dir() and path.is_dir():
                path.rename(replaced)
            draft.replace(path)
        finally:
            if replaced.exists() and not path.exists():  # stopped between the two moves
                replaced.rename(path)
