"""Entry point of `depth-sr`.

Each command is a module here with `add_arguments(parser)` and `run(args)`. A module imports torch
and other slow libraries inside `run`, so that `--help` appears at once.
"""

from __future__ import annotations

import argparse
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import NoReturn

from depth_sr_ros import __version__
from depth_sr_ros.atomic import inputs_protected
from depth_sr_ros.errors import InputError

COMMANDS = {
    "demo": "run the real nodes on a generated scene, on loopback",
    "upsample": "sharpen and enlarge depth images",
    "confidence": "rate disparity maps or stereo pairs",
    "replay": "run the nodes' pipelines over a bag and write a new bag",
    "evaluate bag": "report whether the package helps on your recording",
    "evaluate depth": "score a depth model beside other methods",
    "evaluate confidence": "score confidence measures against ground truth",
    "evaluate poster": "reproduce Poggi and Mattoccia's experiment",
    "train depth": "train or fine-tune a depth model",
    "train confidence": "train a confidence model",
    "train matcher": "train the MC-CNN matcher",
    "export": "write a self-contained TorchScript depth model",
    "benchmark": "time the package beside its baselines",
}
GROUPS = {"evaluate": "score models on bags and data sets", "train": "train models"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="depth-sr", description="Depth super-resolution and stereo confidence for robots.")
    parser.add_argument("--version", action="version", version=__version__)
    menus = {"": parser.add_subparsers(metavar="COMMAND", required=True)}
    for command, summary in COMMANDS.items():
        group, _, name = command.rpartition(" ")
        if group not in menus:
            submenu = menus[""].add_parser(group, help=GROUPS[group], description=GROUPS[group])
            menus[group] = submenu.add_subparsers(metavar="WHAT", required=True)
        subparser = menus[group].add_parser(name, help=summary, allow_abbrev=False)
        if list(words[: len(command.split())]) == command.split():
            module = import_module(f"depth_sr_ros.cli.{command.replace(' ', '_')}")
            subparser.description = module.__doc__
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run, words=list(words))
    return parser


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Have SIGTERM and SIGHUP end a command as Ctrl-C does, so that its scratch files are removed."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGHUP) if in_main_thread else ()
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # not under nohup
    for number in fatal:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # The libraries read these when they are imported.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # or a damaged file gets its lines before ours
    if not sys.stderr.isatty():
        os.environ.setdefault("TQDM_DISABLE", "1")
    args = _parser(words).parse_args(words)
    try:
        with _unwinding_on_signals(), inputs_protected():
            args.run(args)
    except (InputError, OSError, MemoryError) as error:
        cause = " ".join(str(error).splitlines()) or "out of memory"
        print(f"depth-sr: error: {cause}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
