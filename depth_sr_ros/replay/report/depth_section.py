"""What the report says and shows about depth."""

from __future__ import annotations

import math
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from depth_sr_ros.depth.resampling import repeat
from depth_sr_ros.replay.report.depth_figures import RANGES, at_size
from depth_sr_ros.replay.report.depth_samples import LIBREALSENSE, RAW
from depth_sr_ros.replay.report.depth_study import DepthStudy
from depth_sr_ros.replay.report.depth_verdict import launch_line, verdict
from depth_sr_ros.replay.report.page import clip, element, number, pictures, slider
from depth_sr_ros.replay.report.section import Section, coverage, plot_over_time, when
from depth_sr_ros.replay.report.study import OURS, Scored
from depth_sr_ros.scoring.pictures import Span, colour_map, depth_span, shaded_relief, side_view

_ROWS = {
    "error_percent": ("Depth error (% of the depth)", 2),
    **{f"error_mm {title}": (f"... {title} (mm)", 1) for title in RANGES},
    "mae_mm": ("Mean error, edges included (mm)", 1),
    "normal_degrees": ("Normal error (degrees)", 1),
    "flicker_mm": ("Flicker (mm)", 1),
    "veil_percent": ("Veil points (%)", 2),
    "dropped_percent": ("Pixels dropped (%)", 2),
    "ms": ("Time per frame (ms)", 1),
}
_ERROR_SPAN = 0.02  # of the depth


def depth_section(study: DepthStudy) -> Section:
    summary = study.summary()
    methods = summary["methods"]
    rows = [
        [title, *(number(figures[key], decimals) for figures in methods.values())]
        for key, (title, decimals) in _ROWS.items()
        if not math.isnan(methods[OURS].get(key, math.nan))
    ]
    details = _preview(study.middle, study.reach)
    judged = [each for each in study.worst if "reference" in each.maps]
    if summary["frames_with_reference"] > 1:
        lines = {
            name: [frame["methods"][name].get("error_percent", math.nan) for frame in study.frames]
            for name in (OURS, RAW, LIBREALSENSE)
            if name in methods
        }
        plot = plot_over_time(study, lines, _ROWS["error_percent"][0])
        details += [element("h3", "Over time"), element("div", plot, class_="row narrow")]
    if judged:
        details += [
            element("h3", "The worst frames"),
            *(part for each in judged for part in _worst(each, study.reach)),
        ]
    return Section(
        f"Depth: {study.job.main_topic.name}, model {summary['model']}",
        verdict(summary),
        f"{_method(study, summary)} {coverage(study)}",
        (["", *methods], rows),
        details,
        launch_line(study),
    )


def _method(study: DepthStudy, summary: dict[str, Any]) -> str:
    (width, height), (near, far) = summary["input_size"], summary["range_m"]
    sentences = [
        f"The {width}x{height} depth was scored as the node would publish it, at x{summary['scale']}."
    ]
    if near or far:
        sentences.append(
            f"Only depth from {near:g} m {f'to {far:.3g} m' if far else 'on'} counts (see --max-range)."
        )
    if study.truth:
        sentences.append(f"The reference is {study.truth.name}.")
    elif summary["reference"]:
        sentences.append(
            "The reference is fused from later frames, which no method has seen. It has errors of its own, "
            "so no method can reach zero, and it shares the camera's fixed errors, which flatters "
            "averaging over time."
        )
    sentences.append(f"The bilateral filter's deviations are {summary['bilateral_setting']} of the depth.")
    if LIBREALSENSE not in summary["methods"]:
        sentences.append("Install pyrealsense2 to see librealsense's filters beside them.")
    return " ".join(sentences)


def _near_span(metres: np.ndarray, reach: Span) -> Span:
    """Of what is within reach and not far behind most of it: a distant wall must not shrink the rest."""
    within = metres[(metres >= reach[0]) & (metres <= reach[1])]
    return depth_span(within[within <= 2.2 * np.median(within)] if within.size else metres)


def _preview(scored: Scored, reach: Span) -> list[Element]:
    raws, results, scale = scored.maps["raw"], scored.maps["result"], scored.figures["scale"]
    span, focal = _near_span(raws[-1], reach), scored.figures["focal_length"]
    enlarged = focal and focal * scale
    before = [shaded_relief(raw, span, focal) for raw in raws]
    after = [shaded_relief(result, span, enlarged) for result in results]
    views = {
        "Recorded": side_view(repeat(raws[-1], scale), span, size=(440, 440), focal_length=enlarged),
        OURS: side_view(results[-1], span, size=(440, 440), focal_length=enlarged),
    }
    moving = [
        element("h3", "In motion"),
        element(
            "p", "The frames that lead up to it. Flicker shows only in motion: play them, or step through."
        ),
        clip({"Recorded": before, OURS: after}),
    ]
    return [
        element("h3", "Before and after"),
        element(
            "p",
            f"{when(scored)}. Red is {span[0]:.2f} m, blue is {span[1]:.2f} m or more, and dark is no "
            "reading. Drag the line.",
        ),
        slider(repeat(before[-1], scale), after[-1], ("Recorded", OURS)),
        *(moving if len(raws) > 1 else []),
        element("h3", "The cloud from above"),
        element(
            "p",
            f"The middle rows of that frame out to {span[1]:.1f} m, with the camera at the bottom. "
            "Veils are the streaks between a near surface and a far one.",
        ),
        pictures(views),
    ]


def _worst(scored: Scored, reach: Span) -> list[Element]:
    reference = scored.maps["reference"]
    result, span = at_size(scored.maps["result"][-1], len(reference)), _near_span(reference, reach)
    errors = ", ".join(
        f"{name} {number(scored.figures['methods'][name]['error_percent'], 2)} %" for name in (RAW, OURS)
    )
    shown = {
        "Reference": shaded_relief(reference, span),
        OURS: shaded_relief(result, span),
        f"Error, from 0 (purple) to {100 * _ERROR_SPAN:g} % (yellow)": colour_map(
            np.abs(result / reference - 1), (0, _ERROR_SPAN)
        ),
    }
    return [element("p", f"{when(scored)}: {errors}."), pictures(shown)]
