"""Outputs that appear whole or not at all."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from depth_sr_ros.errors import InputError


def refuse_existing(path: Path, overwrite: bool) -> None:
    """Raise unless `path` is free or may be replaced. Call it before long work, to fail early."""
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists; choose another name or pass --overwrite")


@contextmanager
def atomic_output(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path of the same name; what the block creates there becomes `path`.

    A file replaces only a file and a folder only a folder. If the block raises, nothing changes.
    """
    refuse_existing(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        draft = Path(scratch) / path.name
        yield draft
        refuse_existing(path, overwrite)
        if draft.is_dir() and path.is_dir():
            path.rename(Path(scratch) / f"{path.name}.replaced")
        draft.replace(path)
