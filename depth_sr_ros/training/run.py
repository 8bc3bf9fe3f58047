"""What every training run is told."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    output: Path
    steps: int
    seed: int = 0
    device: str = "auto"
    precision: str = "float32"  # of the convolutions while training; or "bfloat16"
    overwrite: bool = False
    command: str = ""  # recorded in the model file; a checkpoint resumes only the same command

    @property
    def checkpoint(self) -> Path:
        return self.output.with_name(f"{self.output.name}.checkpoint")
