"""The tables that `depth-sr evaluate depth` prints."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from depth_sr_ros.evaluation.depth_protocols import camera_scores, scan_scores, table_scores
from depth_sr_ros.evaluation.tables import markdown_table
from depth_sr_ros.files.depth_sets import DepthSet
from depth_sr_ros.scoring.depth_baselines import Upsample
from depth_sr_ros.simulation.reference_cameras import REFERENCE_CAMERAS


def depth_tables(methods: Mapping[str, Upsample], truths: DepthSet, scale: int) -> Iterator[str]:
    """One Markdown table at a time, with a row per method."""
    if truths.levels or truths.scans:
        scores = {
            name: [table_scores(method, levels, scale) for levels in truths.levels.values()]
            + [
                scan_scores(method, scan, scale, shrunk)
                for scan in truths.scans.values()
                for shrunk in (False, True)
            ]
            for name, method in methods.items()
        }
        scans = [name + how for name in truths.scans for how in ("", ", shrunk")]
        for index, (metric, digits) in enumerate((("RMSE", 3), ("SSIM", 4))):
            rows = [[name, *(f"{pair[index]:.{digits}f}" for pair in row)] for name, row in scores.items()]
            yield markdown_table([f"{metric}, x{scale}", *truths.levels, *scans], rows)
    for camera in REFERENCE_CAMERAS if truths.metres else ():
        rows = [
            [
                name,
                *(f"{value:.2f}" for value in camera_scores(method, truths.metres.values(), camera, scale)),
            ]
            for name, method in methods.items()
        ]
        yield markdown_table([f"{camera}, x{scale}", "MAE mm", "RMSE mm", "flying %", "dropped %"], rows)
