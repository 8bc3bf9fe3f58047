"""What the report says about depth."""

from __future__ import annotations

from xml.etree.ElementTree import Element

import numpy as np

from depth_sr_ros.depth.resampling import repeat
from depth_sr_ros.replay.report.depth_study import DepthStudy, timed
from depth_sr_ros.replay.report.page import element, number, pictures, slider
from depth_sr_ros.replay.report.section import Section, coverage, plot_over_time, when
from depth_sr_ros.replay.report.study import OURS, Scored
from depth_sr_ros.scoring.depth_baselines import BASELINES
from depth_sr_ros.scoring.pictures import colour_map, depth_span, shaded_relief, side_view

_DEPTH_COLUMNS = {
    "mae_mm": ("Mean error (mm)", 1),
    "rmse_mm": ("RMS error (mm)", 1),
    "flying_percent": ("Flying pixels (%)", 2),
    "valid_percent": ("Valid (%)", 1),
    "ms": ("Time per frame (ms)", 1),
}
_ERROR_SPAN = 0.03  # of the depth


def depth_section(study: DepthStudy) -> Section:
    summary = study.summary()
    methods, scale, (width, height) = summary["methods"], summary["scale"], summary["input_size"]
    rival = min(BASELINES, key=lambda name: methods[name]["mae_mm"])
    ours, theirs = methods[OURS], methods[rival]
    verdict = (
        f"Mean error is {ours['mae_mm']:.1f} mm, against {theirs['mae_mm']:.1f} mm for {rival}, the better "
        f"baseline. Flying pixels are {ours['flying_percent']:.2f} %, "
        f"against {theirs['flying_percent']:.2f} %."
    )
    if study.truth:
        method = f"The {width}x{height} depth was enlarged x{scale} and compared with {study.truth.name}."
    else:
        method = (
            f"No ground truth was given, so each frame was shrunk to {width}x{height} and enlarged x{scale} "
            "again. The reference is the camera's own noisy frame: noise and terraces that a method rightly "
            "removes count as error, which favours the baselines. Judge by the pictures too."
        )
    rows = [
        [name, *(number(figures[key], decimals) for key, (_, decimals) in _DEPTH_COLUMNS.items())]
        for name, figures in methods.items()
    ]
    plots = [
        plot_over_time(
            study,
            {name: [frame["methods"][name][key] for frame in study.frames] for name in reversed(methods)},
            _DEPTH_COLUMNS[key][0],
        )
        for key in ("mae_mm", "flying_percent", "ms")
    ]
    details = [*_depth_preview(study), element("h3", "Over time"), element("div", *plots, class_="row")]
    details += [
        element("h3", "The worst frames"),
        *(part for each in study.worst for part in _worst_depth(each)),
    ]
    return Section(
        f"Depth: {study.job.main_topic.name}, model {summary['model']}",
        verdict,
        f"{method} {coverage(study)}",
        (["Method", *(title for title, _ in _DEPTH_COLUMNS.values())], rows),
        details,
    )


def _depth_preview(study: DepthStudy) -> list[Element]:
    recorded = study.middle.maps["recorded"]
    scale = study.upsampler.scale_for(*recorded.shape)
    study.warm_up(recorded, scale)
    result, milliseconds = timed(study.upsample, recorded, scale)
    span, (height, width) = depth_span(recorded), recorded.shape
    clouds = {"Recorded": recorded, "Bicubic": BASELINES["bicubic"](recorded, scale), OURS: result}
    return [
        element("h3", "Before and after"),
        element(
            "p",
            f"{when(study.middle)}, the recorded {width}x{height} frame as the node would publish it: "
            f"x{scale}, in {milliseconds:.0f} ms. Red is {span[0]:.2f} m and blue {span[1]:.2f} m; "
            "dark is no reading. Drag the line.",
        ),
        slider(repeat(shaded_relief(recorded, span), scale), shaded_relief(result, span), ("Recorded", OURS)),
        element("h3", "Side view of the cloud"),
        element(
            "p",
            "The middle rows of that frame, seen from above with the camera at the bottom. "
            "Flying pixels are the streaks between a near surface and a far one.",
        ),
        pictures({name: side_view(depth, span, size=(440, 440)) for name, depth in clouds.items()}),
    ]


def _worst_depth(scored: Scored) -> list[Element]:
    reference, result = scored.maps["reference"], scored.maps["result"]
    span, error = depth_span(reference), np.abs(result / reference - 1)
    errors = ", ".join(f"{name} {each['mae_mm']:.1f} mm" for name, each in scored.figures["methods"].items())
    shown = {
        "Reference": shaded_relief(reference, span),
        OURS: shaded_relief(result, span),
        f"Error, from 0 (purple) to {100 * _ERROR_SPAN:g} % (yellow)": colour_map(error, (0, _ERROR_SPAN)),
    }
    return [element("p", f"{when(scored)}: {errors}."), pictures(shown)]
