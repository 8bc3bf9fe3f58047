"""One study's part of the report."""

from __future__ import annotations

from typing import NamedTuple
from xml.etree.ElementTree import Element

from depth_sr_ros.replay.report.page import Table, element, plot, table
from depth_sr_ros.replay.report.study import Scored, Study


class Section(NamedTuple):
    """All but the details also go to the terminal."""

    title: str
    verdict: str
    method: str
    figures: Table
    details: list[Element]
    command: str = ""  # follows the verdict

    def elements(self) -> list[Element]:
        lead = [
            element("p", self.verdict, class_="verdict"),
            *([element("pre", self.command)] if self.command else []),
        ]
        method = element("p", self.method, class_="note")
        return [element("h2", self.title), *lead, table(self.figures), method, *self.details]


def coverage(study: Study) -> str:
    job = study.job
    skipped = f", and {job.skipped} bad ones skipped" if job.skipped else ""
    return (
        f"{len(study.frames)} of {job.main_topic.count} frames were scored on {job.pipeline.device}{skipped}."
    )


def when(scored: Scored) -> str:
    seconds, nanoseconds = divmod(scored.figures["stamp_ns"], 10**9)
    return f"At {scored.figures['seconds']:.2f} s (stamp {seconds}.{nanoseconds:09d})"


def plot_over_time(study: Study, lines: dict[str, list[float]], label: str) -> Element:
    return plot([frame["seconds"] for frame in study.frames], lines, "Seconds into the bag", label)
