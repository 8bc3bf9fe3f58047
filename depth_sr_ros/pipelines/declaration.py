"""How a setting is declared and checked. ROS parameters, options and the reference come from this."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from depth_sr_ros.errors import InputError

SettingsT = TypeVar("SettingsT", bound="Settings")


@dataclass(frozen=True)
class Setting:
    """A value of type `kind` within `limits`, or one of `choices`. With neither, any text."""

    default: Any
    description: str
    kind: type
    limits: tuple[float, float] | None = None
    choices: tuple[Any, ...] = ()
    unit: str = ""
    live: bool = False  # may be changed while a node runs
    takes_list: bool = False  # text that may be given as a list of its words

    @property
    def allowed(self) -> str:
        """The valid values in words."""
        words = [spelled(choice) for choice in self.choices]
        if self.limits:
            number = "a whole number" if self.kind is int else "a number"
            words.append(f"{number} from {self.limits[0]:g} to {self.limits[1]:g} {self.unit}".strip())
        return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "text"

    def parse(self, name: str, value: Any) -> Any:
        """`value`, typed or as text, in this setting's type. Raises InputError if it is not allowed."""
        if self.takes_list and isinstance(value, Sequence) and not isinstance(value, str):
            value = " ".join(map(str, value))
        text = spelled(value).strip().lower()
        for choice in self.choices:
            if text in (spelled(choice).lower(), f"{choice}.0"):
                return choice
        if self.limits:
            with contextlib.suppress(ValueError, ZeroDivisionError):
                numerator, slash, denominator = text.partition("/")  # such as 1/5000
                number = float(numerator) / (float(denominator) if slash else 1)
                if self.limits[0] <= number <= self.limits[1] and self.kind(number) == number:
                    return self.kind(number)
        elif not self.choices and isinstance(value, str):
            return value
        raise InputError(f"{name} must be {self.allowed}, not {value!r}")


def unless_auto(value: float | str) -> float | None:
    """The number of a setting that may also be auto."""
    return None if isinstance(value, str) else value


def spelled(value: Any) -> str:
    """A value as YAML and launch arguments write it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def setting(default: Any, description: str, kind: type | None = None, **details: Any) -> Any:
    """A field of a Settings class. `details` are Setting's other fields."""
    if isinstance(default, bool):
        details["choices"] = (True, False)
    declared = Setting(default, description, kind or type(default), **details)
    return field(default=default, metadata={"setting": declared})


@dataclass(frozen=True)
class Settings:
    """A group of settings, each parsed and checked on construction."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            object.__setattr__(self, name, declared.parse(name, getattr(self, name)))

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        return {entry.name: entry.metadata["setting"] for entry in fields(cls)}

    @classmethod
    def from_values(cls: type[SettingsT], values: Mapping[str, Any]) -> SettingsT:
        """These settings out of `values`, which may hold other groups' too. None means the default."""
        return cls(**{name: values[name] for name in cls.declared() if values.get(name) is not None})
