"""The parts of a self-contained HTML page. ElementTree escapes all text, so a topic name stays text."""

from __future__ import annotations

import base64
import io
import json
import math
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any
from xml.etree.ElementTree import Element, tostring

import cv2
import numpy as np
from matplotlib.figure import Figure

Table = tuple[Sequence[str], Sequence[Sequence[str]]]  # the header, and the rows
_WIDEST_PICTURE = 1400
_SHOW_FRAME = "this.closest('.clip').style.setProperty('--frame', this.value)"
_PLAY = (
    "const s = this.nextSibling; this.timer = this.timer ? clearInterval(this.timer) : "
    "setInterval(() => { s.value = (+s.value + 1) % (+s.max + 1); s.oninput() }, 100); "
    "this.textContent = this.timer ? 'Pause' : 'Play'"
)
_LINE_COLOURS = ("#0b6bcb", "#d9730d", "#6b7280")


def element(tag: str, *content: Element | str, **attributes: str) -> Element:
    made = Element(tag, {name.rstrip("_").replace("_", "-"): value for name, value in attributes.items()})
    for item in content:
        if not isinstance(item, str):
            made.append(item)
        elif len(made):
            made[-1].tail = (made[-1].tail or "") + item
        else:
            made.text = (made.text or "") + item
    return made


def number(value: float, decimals: int = 1) -> str:
    return "-" if math.isnan(value) else f"{value:.{decimals}f}"


def _breakable(text: str) -> list[Element | str]:
    """A name may wrap after each underscore."""
    return [part for piece in re.split("(?<=_)", text) for part in (piece, element("wbr"))][:-1]


def table(content: Table) -> Element:
    header, rows = content
    lines = [element("tr", *(element("td", cell) for cell in row)) for row in rows]
    head = element("tr", *(element("th", *_breakable(cell)) for cell in header))
    return element("table", head, *lines)


def _embedded(content: bytes, kind: str, description: str) -> Element:
    return element(
        "img", src=f"data:image/{kind};base64,{base64.b64encode(content).decode()}", alt=description
    )


def _image(picture: np.ndarray, description: str, widest: int = _WIDEST_PICTURE) -> Element:
    shrink = widest / picture.shape[1]
    if shrink < 1:
        size = widest, math.ceil(shrink * len(picture))
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return _embedded(
        cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes(), "jpeg", description
    )


def pictures(captioned: Mapping[str, np.ndarray]) -> Element:
    """BGR pictures side by side, by caption."""
    figures = [
        element("figure", _image(each, text), element("figcaption", text)) for text, each in captioned.items()
    ]
    return element("div", *figures, class_="row")


def slider(before: np.ndarray, after: np.ndarray, labels: tuple[str, str]) -> Element:
    """Two pictures of one scene, parted by a line that the reader drags."""
    handle = element(
        "input",
        type="range",
        step="0.1",
        aria_label=" against ".join(labels),
        oninput="this.parentNode.style.setProperty('--at', this.value + '%')",
    )
    tags = [element("span", label) for label in labels]
    return element("div", _image(after, labels[1]), _image(before, labels[0]), *tags, handle, class_="slider")


def clip(captioned: Mapping[str, Sequence[np.ndarray]]) -> Element:
    """Equally long runs of BGR pictures side by side, which play together or follow a stepper."""
    figures = []
    for caption, frames in captioned.items():
        images = [
            _image(frame, f"{caption}, frame {index + 1}", _WIDEST_PICTURE // 2)
            for index, frame in enumerate(frames)
        ]
        for index, image in enumerate(images):
            image.set("style", f"--own: {index}")
        figures.append(
            element("figure", element("div", *images, class_="stack"), element("figcaption", caption))
        )
    last = str(len(images) - 1)
    stepper = element("input", type="range", max=last, value="0", aria_label="Frame", oninput=_SHOW_FRAME)
    controls = element(
        "div", element("button", "Play", type="button", onclick=_PLAY), stepper, class_="controls"
    )
    return element("div", element("div", *figures, class_="row"), controls, class_="clip")


def plot(x: Sequence[float], lines: Mapping[str, Sequence[float]], x_label: str, y_label: str) -> Element:
    """The first line is drawn strongest."""
    figure = Figure((4.2, 3.0), layout="tight")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    for rank, (label, y) in enumerate(lines.items()):
        marker = "o" if len(x) < 30 else None
        axes.plot(x, y, label=label, color=_LINE_COLOURS[rank], marker=marker, markersize=3, zorder=9 - rank)
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    return element("figure", _embedded(drawing.getvalue(), "svg+xml", f"{y_label} against {x_label}"))


def page_bytes(title: str, body: Sequence[Element]) -> bytes:
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("style", files("depth_sr_ros.replay.report").joinpath("style.css").read_text()),
    )
    html = element("html", head, element("body", element("h1", title), *body), lang="en")
    return f"<!DOCTYPE html>\n{tostring(html, 'unicode', 'html')}\n".encode(errors="replace")


def json_bytes(content: Any) -> bytes:
    """Strict JSON, with null for NaN."""
    return (
        json.dumps(json.loads(json.dumps(content), parse_constant=lambda _: None), indent=1) + "\n"
    ).encode()
