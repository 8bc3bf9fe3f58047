"""The poster's results as tables and a bar chart."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from depth_sr_ros.evaluation.poster import plan as plans
from depth_sr_ros.evaluation.poster.plan import Plan, Trial
from depth_sr_ros.evaluation.poster.scores import Score, Scores
from depth_sr_ros.evaluation.tables import markdown_table
from depth_sr_ros.scoring.sparsification import delta

_COLUMNS = ("AUC", "AUC+", "Delta %", "Shipped %")


def report(plan: Plan, scores: Scores) -> str:
    """Markdown. "Shipped %" is the delta of the shipped "+" network on the same maps and pixels."""
    sections = {}
    for matcher in dict.fromkeys(trial.matcher for trial in plan.studies[plans.MEASURES]):
        trials = [trial for trial in plan.studies[plans.MEASURES] if trial.matcher == matcher]
        header = ["Measure", *(cell for name in plans.TEST_SETS for cell in (f"{name}: AUC", *_COLUMNS[1:]))]
        rows = [
            [trial.measure, *(cell for name in plans.TEST_SETS for cell in _cells(scores[name, trial]))]
            for trial in trials
        ]
        optimal = [f"{scores[name, trials[0]].optimal:.4f}" for name in plans.TEST_SETS]
        rows.append(["optimal", *(cell for value in optimal for cell in (value, "", "", ""))])
        sections[f"Measures on {matcher}"] = markdown_table(header, rows)
    for study, title, name in (
        (plans.SIZE, "Training data", plans.MIDDLEBURY),
        (plans.SCHEDULE, "Schedule", plans.VALIDATION_SET),
    ):
        if study in plan.studies:
            rows = [
                [trial.data, _steps(trial), *_cells(scores[name, trial])[:3]] for trial in plan.studies[study]
            ]
            sections[f"{title} of pkr+, scored on {name}"] = markdown_table(
                ["Data", "Steps", *_COLUMNS[:3]], rows
            )
    return "\n".join(f"### {title}\n\n{table}\n" for title, table in sections.items())


def draw_deltas(plan: Plan, scores: Scores, path: Path) -> None:
    trials = plan.studies[plans.MEASURES]
    figure = Figure(figsize=(11, 7.5), layout="constrained")
    panels, places = figure.subplots(len(plans.TEST_SETS), sharex=True, sharey=True), np.arange(len(trials))
    for panel, name in zip(panels, plans.TEST_SETS, strict=True):
        poster, shipped = zip(*(_deltas(scores[name, trial]) for trial in trials), strict=True)
        panel.bar(places - 0.2, poster, 0.4, label="the poster's network, one per measure")
        panel.bar(places + 0.2, shipped, 0.4, label='the shipped "+", which also reads the disparity')
        panel.axhline(0, color="black", linewidth=0.8)
        panel.set(title=name, ylabel="Delta (%)", axisbelow=True)
        panel.grid(axis="y", alpha=0.4)
    labels = [
        trial.measure + ("" if trial.matcher == "ad-census" else f" ({trial.matcher})") for trial in trials
    ]
    panels[-1].set_xticks(places, labels, rotation=45, ha="right")
    panels[-1].set_xlabel("\n")  # room for the legend
    figure.legend(*panels[0].get_legend_handles_labels(), loc="lower right", ncol=2)
    panels[0].set_ylim(top=100)
    figure.savefig(path, dpi=90)


def _deltas(score: Score) -> list[float]:
    return [100 * delta(score.plain, refined, score.optimal) for refined in (score.poster, score.shipped)]


def _cells(score: Score) -> list[str]:
    return [f"{score.plain:.4f}", f"{score.poster:.4f}", *(f"{value:.1f}" for value in _deltas(score))]


def _steps(trial: Trial) -> str:
    return f"{trial.steps}, from scratch" if trial.from_scratch else str(trial.steps)
