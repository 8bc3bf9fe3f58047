"""Poggi and Mattoccia's experiment (CVPR 2017) as one resumable run. docs/poster.md has its departures."""

from __future__ import annotations

import json
from collections.abc import Collection
from pathlib import Path

from depth_sr_ros.atomic import atomic_output
from depth_sr_ros.errors import InputError
from depth_sr_ros.evaluation.poster.plan import plan_experiment
from depth_sr_ros.evaluation.poster.report import draw_deltas, report
from depth_sr_ros.evaluation.poster.scores import Scorer
from depth_sr_ros.evaluation.poster.training import Models
from depth_sr_ros.training.run import Run


def run_experiment(data: Path, run: Run, measures: Collection[str], stride: int, frames: int | None) -> str:
    """Train and score whatever the folder `run.output` still lacks; write the report there and return it."""
    plan = plan_experiment(data, run.steps, measures)
    models = Models(plan, run)
    settings = {"steps": run.steps, "stride": stride, "seed": run.seed, "precision": run.precision}
    _claim(run.output, {"data": str(data.resolve()), **settings})
    models.train()
    scores = Scorer(models, run, stride).score(plan, frames)
    text = report(plan, scores)
    with atomic_output(run.output / "results.md", overwrite=True) as draft:
        draft.write_text(text)
    with atomic_output(run.output / "deltas.png", overwrite=True) as draft:
        draw_deltas(plan, scores, draft)
    return text


def _claim(folder: Path, settings: dict[str, object]) -> None:
    """Refuse a folder that holds anything but a run with the same settings."""
    record, text = folder / "poster_settings.json", json.dumps(settings)
    if record.exists():
        if (recorded := record.read_text().strip()) != text:
            raise InputError(f"{folder} holds a run with other settings, {recorded}; choose another --output")
    elif folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; choose another --output")
    else:
        with atomic_output(record) as draft:
            draft.write_text(text)
