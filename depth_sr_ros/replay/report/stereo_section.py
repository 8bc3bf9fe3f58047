"""What the report says about stereo."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import cv2
import numpy as np

from depth_sr_ros.replay.report.page import element, number, pictures, plot, slider
from depth_sr_ros.replay.report.section import Section, coverage, plot_over_time, when
from depth_sr_ros.replay.report.stereo_study import StereoStudy
from depth_sr_ros.replay.report.study import OURS, Scored
from depth_sr_ros.scoring.pictures import colour_map, depth_span

_DENSITY_COLUMNS = {
    "threshold": "Threshold",
    "kept_percent": "Pixels kept (%)",
    "wrong_kept_percent": "Wrong among them (%)",
}


def stereo_section(study: StereoStudy) -> Section:
    summary = study.summary()
    density = summary["density"]
    columns = {title: density[key] for key, title in _DENSITY_COLUMNS.items() if key in density}
    rows = [[number(column[step]) for column in columns.values()] for step in range(0, 100, 10)]
    if study.truth:
        method = (
            f"A pixel is wrong if it is over {summary['tolerance_px']} px from {study.truth.name}. "
            f"The area under the sparsification curve is {summary['auc']:.4f}; "
            f"a perfect ranking gives {summary['optimal_auc']:.4f}."
        )
    else:
        method = "No ground truth was given, so this shows how much is kept, and not whether that is right."
    disparity, confidence, kept = _stereo_pictures(study.middle).values()
    after, label = (confidence, "Confidence") if study.threshold is None else (kept, "Kept")
    details = [
        element("h3", "Before and after"),
        element("p", f"{when(study.middle)}. Red is near, and dark is no disparity. Drag the line."),
        slider(disparity, after, ("Disparity", label)),
        element("h3", "Against the threshold, and over time"),
        element("div", *_stereo_plots(study, summary), class_="row"),
        element("h3", "The worst frames" if study.truth else "The frames that keep least"),
        *(part for each in study.worst for part in _worst_stereo(each)),
    ]
    return Section(
        f"Stereo: {study.job.main_topic.name}, measure {summary['measure']}",
        _stereo_verdict(summary),
        f"{method} {coverage(study)} A frame takes {summary['ms']:.0f} ms.",
        (list(columns), rows),
        details,
    )


def _stereo_verdict(summary: dict[str, Any]) -> str:
    verdict = f"{summary['valid_percent']:.1f} % of the pixels have a disparity"
    if summary["threshold"] is None:
        return f"{verdict}. This measure only ranks pixels, so choose a threshold from the table."
    verdict += f", and the threshold {summary['threshold']} keeps {summary['kept_percent']:.1f} %."
    if "wrong_percent" in summary:
        before, after = (number(summary[key]) for key in ("wrong_percent", "wrong_kept_percent"))
        verdict += f" Wrong pixels go from {before} % to {after} %."
    return verdict


def _stereo_plots(study: StereoStudy, summary: dict[str, Any]) -> Iterator[Element]:
    density = summary["density"]
    shares = {"kept": density["kept_percent"]}
    if study.truth:
        shares["wrong among them"] = density["wrong_kept_percent"]
    yield plot(density["threshold"], shares, "Threshold", "Pixels (%)")
    if curve := summary.get("sparsification"):
        ranked = {OURS: curve["wrong_percent"], "perfect ranking": curve["optimal_wrong_percent"]}
        yield plot(curve["density_percent"], ranked, "Most confident pixels (%)", "Wrong among them (%)")
    over_time = {name: [frame[f"{name}_percent"] for frame in study.frames] for name in ("kept", "valid")}
    yield plot_over_time(study, over_time, "Pixels (%)")


def _worst_stereo(scored: Scored) -> list[Element]:
    caption = f"{when(scored)}: {scored.figures['kept_percent']:.1f} % kept"
    if "wrong_kept_percent" in scored.figures:
        caption += f", {number(scored.figures['wrong_kept_percent'])} % of that wrong"
    return [element("p", f"{caption}."), pictures(_stereo_pictures(scored))]


def _stereo_pictures(scored: Scored) -> dict[str, np.ndarray]:
    low, high = depth_span(scored.maps["kept"])
    span = low - 0.12 * (high - low), high  # Turbo starts as dark as a hole
    return {
        "Disparity": colour_map(scored.maps["disparity"], span, cv2.COLORMAP_TURBO),
        "Confidence, from 0 (purple) to 1 (yellow)": colour_map(scored.maps["confidence"], (0, 1)),
        "Kept": colour_map(scored.maps["kept"], span, cv2.COLORMAP_TURBO),
    }
