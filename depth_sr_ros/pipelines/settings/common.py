"""The settings of every pipeline."""

from __future__ import annotations

from dataclasses import dataclass

from depth_sr_ros.pipelines.declaration import Settings, setting


@dataclass(frozen=True)
class PipelineSettings(Settings):
    device: str = setting("auto", "Where networks run: auto (CUDA if present), cpu, cuda or cuda:N.")
    threads: int = setting(0, "CPU threads to compute on; 0 is the libraries' default.", limits=(0, 1024))
    byte_order: str = setting(
        "auto", "Overrules the input's is_bigendian flag.", choices=("auto", "little", "big")
    )
