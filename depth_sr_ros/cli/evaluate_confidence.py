"""Score confidence measures and their "+" forms against ground truth, and plot their sparsification."""

from __future__ import annotations

import argparse
from pathlib import Path

from depth_sr_ros.atomic import atomic_output, refuse_existing
from depth_sr_ros.cli.options import add_device, add_overwrite, whole_number
from depth_sr_ros.confidence.measures.names import HAND_CRAFTED, LEARNED
from depth_sr_ros.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", type=Path, nargs="+", metavar="FOLDER", help="a data set in KITTI's or Middlebury's layout"
    )
    parser.add_argument(
        "--measures",
        nargs="+",
        metavar="NAME",
        help='names or model files; "all" adds the 18 hand-crafted ones to the default, fused and ccnn',
        default=["fused", "ccnn"],
    )
    parser.add_argument(
        "--matcher",
        choices=["ad-census", "sgm", "mc-cnn", "opencv-sgbm", "opencv-bm"],
        default="ad-census",
        help="OpenCV's give no cost volume (default: ad-census)",
    )
    parser.add_argument("--no-volume", action="store_true", help="withhold the cost volume")
    parser.add_argument("--no-images", action="store_true", help="withhold the images")
    parser.add_argument(
        "--disparities", type=whole_number(2, 1024), metavar="N", help="levels (default: the data set's)"
    )
    parser.add_argument(
        "--tolerance", type=int, choices=[1, 3], help="pixels (default: 3 for KITTI, 1 for Middlebury)"
    )
    parser.add_argument("--threshold", type=float, help="from 0 to 1 (default: the measure's, if any)")
    parser.add_argument(
        "--skip",
        type=whole_number(0, 10**6),
        default=0,
        metavar="N",
        help="leave out each folder's first N pairs",
    )
    parser.add_argument(
        "--frames", type=whole_number(1, 10**6), metavar="N", help="score at most N pairs of each"
    )
    parser.add_argument(
        "--plot",
        type=Path,
        default=Path("sparsification.png"),
        metavar="FILE",
        help="PNG, SVG or PDF (default: %(default)s)",
    )
    add_device(parser)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from depth_sr_ros.evaluation.confidence import Trial, score_pairs
    from depth_sr_ros.evaluation.confidence_report import plot_sparsification, report
    from depth_sr_ros.files.stereo_sets import find_pairs

    if args.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot must end in .png, .svg or .pdf, not {args.plot.name}")
    if args.threshold is not None and not 0 <= args.threshold <= 1:
        raise InputError(f"--threshold must be from 0 to 1, not {args.threshold}")
    refuse_existing(args.plot, args.overwrite)
    sets = {str(folder): find_pairs(folder)[args.skip :][: args.frames] for folder in args.data}
    for name, files in sets.items():
        if not files:
            raise InputError(f"--skip {args.skip} leaves no pair of {name}")
    threshold = "auto" if args.threshold is None else args.threshold
    trial = Trial(
        args.matcher,
        not args.no_volume,
        args.disparities,
        args.tolerance,
        threshold,
        args.device,
        not args.no_images,
    )
    scores = {}
    for name, files in sets.items():
        pairs = (pair.read() for pair in tqdm(files, leave=False, disable=None))
        scores[name] = score_pairs(pairs, _with_plus_forms(args.measures), trial)
        print(report(name, scores[name]), end="\n\n", flush=True)
    with atomic_output(args.plot, args.overwrite) as draft:
        plot_sparsification(scores, draft)
    print(f"wrote {args.plot}")


def _with_plus_forms(given: list[str]) -> list[str]:
    names = []
    for word in given:
        for name in ("fused", "ccnn", *HAND_CRAFTED) if word == "all" else (word,):
            base = name.removesuffix("+")
            names += [base, f"{base}+"] if base in (*HAND_CRAFTED, *LEARNED) else [name]
    return names
