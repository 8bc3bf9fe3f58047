"""Commands that turn a file into a file, or a folder into a folder."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from depth_sr_ros.atomic import note_input, refuse_existing
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.formats import image_files, is_bag


def add_format(parser: argparse.ArgumentParser, suffixes: Collection[str], default: str) -> None:
    parser.add_argument(
        "--format",
        choices=[suffix[1:] for suffix in suffixes],
        help=f"of the files written to a folder (default: {default})",
    )


def input_files(path: Path, suffixes: Collection[str]) -> list[Path]:
    if path.exists() and is_bag(path):
        raise InputError(f"{path} is a bag; `depth-sr replay` takes those")
    return image_files(path, suffixes)


def output_files(
    source: Path, inputs: Sequence[Path], target: Path, suffixes: Collection[str], suffix: str | None
) -> list[Path]:
    """Where each of `inputs` goes. In a folder it keeps its name, with `suffix` if one is given."""
    if source.is_dir() or target.is_dir():
        if target.is_file():
            raise InputError(f"{source} is a folder, so {target} must be one too")
        outputs = [target / (f"{file.stem}.{suffix}" if suffix else file.name) for file in inputs]
    else:
        outputs = [target]
    for output in outputs:
        if output.suffix.lower() not in suffixes:
            raise InputError(f"{output} must end in one of {', '.join(suffixes)}")
    return outputs


def check_outputs(inputs: Iterable[Path], outputs: Iterable[Path], overwrite: bool) -> None:
    """Raise before any work if an output would replace an input, another output or, unasked, a file."""
    for path in inputs:
        note_input(path)
    written = set()
    for output in outputs:
        place = os.path.realpath(output)
        if place in written:
            raise InputError(f"two results would both be written to {output}")
        refuse_existing(output, overwrite)
        written.add(place)


def run_batch(inputs: Sequence[Path], convert: Callable[[int], None], target: Path) -> None:
    """Call `convert` with each input's index. A bad file stops no other, but fails the command."""
    from tqdm import tqdm

    failed = 0
    for index, path in enumerate(tqdm(inputs, unit="file", leave=False, disable=len(inputs) == 1 or None)):
        try:
            convert(index)
        except (InputError, PermissionError) as error:
            reason = str(error) if str(path) in str(error) else f"{path}: {error}"
            if len(inputs) == 1:
                raise InputError(reason) from error
            failed += 1
            tqdm.write(f"skipped: {reason}", sys.stderr)
    if failed:
        raise InputError(
            f"skipped {failed} of {len(inputs)} files, and wrote {len(inputs) - failed} to {target}"
        )
    print(f"wrote {target}" if len(inputs) == 1 else f"wrote {len(inputs)} results to {target}")
