"""Model files: plain arrays and a JSON description in one .npz, so nothing is ever unpickled."""

from __future__ import annotations

import io
import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from depth_sr_ros.atomic import atomic_output, note_input
from depth_sr_ros.errors import InputError
from depth_sr_ros.models import npz

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "weights"
EMBEDDED_NAME = "model.npz"  # a TorchScript export carries the stored form under this name
_DESCRIPTION = "description.json"
_DESCRIBED = {"task": str, "architecture": str, "config": dict, "provenance": dict}
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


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
    description = {key: getattr(model, key) for key in _DESCRIBED}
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
    if task != "checkpoint" and path.parent != SHIPPED:  # training is meant to replace those
        note_input(path)
    try:
        weights = _read_arrays(path)
        description = json.loads(str(weights.pop(_DESCRIPTION)))
        version = description.pop("format_version")
        model = _checked(Model(weights=weights, **description)) if version == FORMAT_VERSION else None
    except PermissionError:
        raise
    except Exception as error:  # damaged bytes surface as any error of zipfile, numpy or json
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{path} is damaged or is not a depth_sr_ros model ({cause})") from error
    if model is None:
        raise InputError(f"{path} has format version {version!r}; this release reads {FORMAT_VERSION}")
    if model.task != task:
        raise InputError(f"{path} is a {model.task} model, but a {task} model is needed")
    return model


def _checked(model: Model) -> Model:
    for name, kind in _DESCRIBED.items():
        if not isinstance(getattr(model, name), kind):
            raise ValueError(f"its {name} must be {'text' if kind is str else 'a JSON object'}")
    if not model.weights:
        raise ValueError("its weights do not fit its description: there are none")
    for name, array in model.weights.items():
        if array.dtype.kind not in "biuf":
            raise ValueError(f"{name} is not an array of numbers")
        if array.dtype.kind == "f" and not float(np.abs(array).max(initial=0)) <= _LARGEST_FLOAT32:
            raise ValueError("some weights are not finite")
    return model


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as outer:
        npz.check_unpacked_size(outer.infolist(), path)
        archive = outer
        for entry in outer.infolist():
            if entry.filename.endswith(f"/extra/{EMBEDDED_NAME}"):
                with outer.open(entry) as embedded:
                    archive = zipfile.ZipFile(io.BytesIO(embedded.read(entry.file_size)))
                npz.check_unpacked_size(archive.infolist(), path)
        if f"{_DESCRIPTION}.npy" not in archive.namelist():
            raise ValueError("it holds no model description")
        return {name: npz.read_member(archive, member) for name, member in npz.members(archive).items()}
