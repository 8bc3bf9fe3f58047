"""Confidence scores as tables and sparsification plots."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from depth_sr_ros.evaluation.confidence import DENSITIES, SetScores
from depth_sr_ros.evaluation.tables import markdown_table
from depth_sr_ros.scoring.sparsification import delta


def report(name: str, scores: SetScores) -> str:
    title = f"{name}: {len(scores.error_rates)} pairs, {_percent(np.mean(scores.error_rates))} wrong"
    parts = [title, _ranking_table(scores)]
    if scores.filterings:
        parts.append(_filtering_table(scores))
    return "\n\n".join(parts)


def plot_sparsification(sets: Mapping[str, SetScores], path: Path) -> None:
    """One panel per data set, of the mean curves over its frames. A "+" form is dashed."""
    figure = Figure(figsize=(5.5 * len(sets) + 2.5, 5.5), layout="constrained")
    (panels,) = figure.subplots(1, len(sets), squeeze=False)
    for panel, (name, scores) in zip(panels, sets.items(), strict=True):
        bases = list(dict.fromkeys(measure.removesuffix("+") for measure in scores.rankings))
        colours = colormaps["tab10" if len(bases) <= 10 else "tab20"]
        for measure, ranking in scores.rankings.items():
            colour = colours(bases.index(measure.removesuffix("+")) % colours.N)
            style = "--" if measure.endswith("+") else "-"
            curve = 100 * np.mean(ranking.curves, 0)
            panel.plot(100 * DENSITIES, curve, style, color=colour, label=_plain(Path(measure).name))
        best = [np.maximum(1 - (1 - rate) / DENSITIES, 0) for rate in scores.error_rates]
        panel.plot(100 * DENSITIES, 100 * np.mean(best, 0), "k:", label="optimal")
        panel.set(title=_plain(name), xlabel="Most confident pixels kept (%)", ylabel="Wrong among them (%)")
        panel.grid(alpha=0.4)
    columns = 1 + len(panels[-1].lines) // 24
    panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), ncol=columns, fontsize="small")
    figure.savefig(path, dpi=100)


def _ranking_table(scores: SetScores) -> str:
    rows, optimal = [], scores.optimal
    for name, ranking in scores.rankings.items():
        if name.endswith("+") and name[:-1] in scores.rankings:
            continue
        refined = ["-", "-"]
        if plus := scores.rankings.get(f"{name}+"):
            refined = [f"{plus.auc:.5f}", _percent(delta(ranking.auc, plus.auc, optimal))]
        excess = ranking.auc - optimal
        rows.append([name, f"{ranking.auc:.5f}", refined[0], f"{optimal:.5f}", f"{excess:.5f}", refined[1]])
    return markdown_table(["Measure", "AUC", "AUC+", "Optimal AUC", "Excess AUC", "Delta"], rows)


def _filtering_table(scores: SetScores) -> str:
    header = ["Measure", "Threshold", "Right kept", "Wrong kept", "Thin right kept", "Calibration error"]
    rows = [
        [
            name,
            str(filtering.threshold),
            *map(_percent, filtering.kept_shares),
            f"{filtering.calibration_error:.3f}" if name in scores.probabilities else "-",
        ]
        for name, filtering in scores.filterings.items()
    ]
    return markdown_table(header, rows)


def _percent(share: float | np.floating) -> str:
    return "-" if np.isnan(share) else f"{100 * share:.1f} %"


def _plain(text: str) -> str:
    """matplotlib would read the text between two dollar signs as a formula."""
    return text.replace("$", r"\$")
