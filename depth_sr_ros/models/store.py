"""Model files: plain arrays and a JSON description in one .npz, so nothing is ever unpickled."""

from __future__ import annotations

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from depth_sr_ros.atomic import atomic_output
from depth_sr_ros.errors import InputError

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 2 << 30
SHIPPED = Path(__file__).parent / "weights"
EMBEDDED_NAME = "model.npz"  # a TorchScript export carries the stored form under this name
_DESCRIPTION = "description.json"


@dataclass(frozen=True)
class Model:
    """A trained model and all that is needed to rebuild it."""

    task: str  # "depth", "confidence" or "matching"
    architecture: str
    config: dict[str, Any]  # the architecture's constructor arguments
    weights: dict[str, np.ndarray] = field(repr=False)
    provenance: dict[str, Any] = field(default_factory=dict)  # command, seed, data, validation


def shipped(name: str) -> Path:
    """Path of the shipped model `name`, such as "sensor_x4"."""
    return SHIPPED / f"{name}.npz"


def model_bytes(model: Model) -> bytes:
    description = {key: getattr(model, key) for key in ("task", "architecture", "config", "provenance")}
    text = json.dumps({"format_version": FORMAT_VERSION, **description})
    arrays: dict[str, Any] = {_DESCRIPTION: np.array(text), **model.weights}
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def save_model(model: Model, path: Path, overwrite: bool = False) -> None:
    with atomic_output(path, overwrite) as draft:
        draft.write_bytes(model_bytes(model))


def load_model(path: Path | str, task: str) -> Model:
    """Read a model file or a TorchScript export of one. Raises InputError unless it serves `task`."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"model file {path} does not exist")
    try:
        with zipfile.ZipFile(path) as archive:
            weights = _read_arrays(archive)
        description = json.loads(str(weights.pop(_DESCRIPTION)))
        version = description.pop("format_version")
        model = Model(weights=weights, **description) if version == FORMAT_VERSION else None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged or is not a depth_sr_ros model ({error})") from error
    if model is None:
        raise InputError(f"{path} has format version {version}; this release reads {FORMAT_VERSION}")
    if model.task != task:
        raise InputError(f"{path} is a {model.task} model, but a {task} model is needed")
    if any(array.dtype.kind == "f" and not np.isfinite(array).all() for array in weights.values()):
        raise InputError(f"{path} is damaged: some weights are not finite")
    return model


def _read_arrays(archive: zipfile.ZipFile) -> dict[str, np.ndarray]:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_MODEL_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_MODEL_BYTES >> 30} GiB")
    for name in archive.namelist():
        if name.endswith(f"/extra/{EMBEDDED_NAME}"):
            return _read_arrays(zipfile.ZipFile(io.BytesIO(archive.read(name))))
    if f"{_DESCRIPTION}.npy" not in archive.namelist():
        raise ValueError("it holds no model description")
    return {
        name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)))
        for name in archive.namelist()
    }
