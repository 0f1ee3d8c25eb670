"""Settings, declared once: the library, the command, the node's parameters, config/ and the docs all read these."""

import dataclasses
import difflib
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

MAX_HORIZON = 1.0
"""Seconds past the newest frame that a forecast can reach."""

MAX_DETECTIONS = 5000
"""Boxes in one frame. More are refused."""

SLACK = 1e-4
"""Seconds added to time limits, so that rounding does not decide on one that is a whole number of frames."""

S = TypeVar("S", bound="Settings")


@dataclass(frozen=True)
class Spec:
    """One setting. Its type is that of its default; a tuple holds `items`."""

    default: Any
    description: str
    bounds: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    items: type = str
    length: int | None = None
    live: bool = False  # may change while tracking

    def checked(self, name: str, value: Any) -> Any:
        """The value in this setting's own type, or a ValueError that says what to pass."""
        if not isinstance(self.default, tuple):
            return self._scalar(name, value, type(self.default))
        if value is None:
            return self.default
        if isinstance(value, str | bytes) or not isinstance(value, Iterable):
            raise ValueError(f"{name} must be a list, got {value!r}. {self.description}")
        values = tuple(self._scalar(name, item, self.items) for item in value)
        if self.length is not None and len(values) != self.length:
            raise ValueError(f"{name} must hold {self.length} values, got {value!r}. {self.description}")
        return values

    def _scalar(self, name: str, value: Any, kind: type) -> Any:
        if kind is str and hasattr(value, "__fspath__"):
            value = value.__fspath__()
        if kind in (int, float):
            fits = isinstance(value, numbers.Real) and not isinstance(value, bool) and (kind is float or not value % 1)
        else:
            fits = isinstance(value, kind)
        if not fits:
            wanted = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}[kind]
            raise ValueError(f"{name} must be {wanted}, got {value!r}")
        if self.bounds and not self.bounds[0] <= value <= self.bounds[1]:
            raise ValueError(f"{name} must lie between {self.bounds[0]:g} and {self.bounds[1]:g}, got {value!r}")
        if self.choices and value not in self.choices:
            raise ValueError(f"{name} must be one of {', '.join(self.choices)}, got {value!r}")
        return kind(value)


def setting(default: Any, description: str, **rules: Any) -> Any:
    """A field of a `Settings` class. `rules` are the other fields of `Spec`."""
    return dataclasses.field(default=default, metadata={"spec": Spec(default, description, **rules)})


@dataclass(frozen=True)
class Settings:
    """A group of settings whose values have been checked."""

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            object.__setattr__(self, name, spec.checked(name, getattr(self, name)))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {field.name: field.metadata["spec"] for field in dataclasses.fields(cls)}

    @classmethod
    def of(cls: type[S], values: Mapping[str, Any]) -> S:
        """The defaults, overridden by `values`. An unknown name is a TypeError that lists the known ones."""
        known = list(cls.specs())
        for name in values.keys() - known:
            guess = "".join(f" Did you mean {match!r}?" for match in difflib.get_close_matches(name, known, 1))
            raise TypeError(f"Unknown setting {name!r}.{guess} The settings are: {', '.join(known)}")
        return cls(**values)

    def changed(self: S, values: Mapping[str, Any]) -> S:
        """A copy with new values, for use while tracking: only live settings may differ."""
        new = self.of({**dataclasses.asdict(self), **values})
        for name, spec in self.specs().items():
            if not spec.live and getattr(new, name) != getattr(self, name):
                raise ValueError(f"{name} cannot change while tracking; set it at the start")
        return new


@dataclass(frozen=True)
class TrackerSettings(Settings):
    """The keyword arguments of `Tracker` and `track_sequence`."""

    image_size: tuple[int, int] = setting(
        (0, 0),
        "Width and height of the image in pixels, or 0, 0 if unknown. It tells when an object has left the image.",
        bounds=(0, 100_000),
        items=int,
        length=2,
        live=True,
    )
    weights: str = setting(
        "",
        "Empty for the default weights, which are for non-commercial use; commercial for the set that a product may "
        "ship; or a folder written by `noougat train`.",
    )
    forecaster: str = setting(
        "learned",
        "What refines and predicts boxes: the learned predictor, or constant velocity as a baseline.",
        choices=("learned", "constant_velocity"),
        live=True,
    )
    coast_time: float = setting(
        0.7,
        "Seconds for which a hidden object stays in the results, coasting, unless it left the image.",
        bounds=(0.0, 3.0),
        live=True,
    )
    max_age: float = setting(
        4.0,
        "Seconds for which a hidden object can still return under its id. It also limits coast_time.",
        bounds=(0.1, 5.0),
        live=True,
    )
    confident_score: float = setting(
        0.85,
        "A detection with this score or more (0 to 1) is listed as sure from its first frame. "
        "The network judges weaker ones.",
        bounds=(0.0, 1.0),
        live=True,
    )
    camera_compensation: str = setting(
        "corners",
        "How images give the camera's motion: by tracked corners, by Tracktor's slower ECC alignment, or not at all.",
        choices=("corners", "ecc", "off"),
    )
    appearance: str = setting(
        "colour", "How images give appearance: colour for the built-in descriptor, off, or a ReID model's ONNX file."
    )
    catch_up: str = setting(
        "joint",
        "How forecasts use images that are newer than the detections. joint: PVT++'s motion and visual branches. "
        "visual: the latter alone. motion: the former alone, with the camera's motion. off: not at all.",
        choices=("joint", "visual", "motion", "off"),
    )


@dataclass(frozen=True)
class WindowSettings(Settings):
    """How far offline tracking looks ahead."""

    window: int = setting(
        1,
        "Frames that are tracked together. Results wait for their window and are more accurate; 1 is online tracking.",
        bounds=(1, 2**31 - 1),
    )
    graph: str = setting(
        "bipartite",
        "How a window joins the past. bipartite: ids are final and results stream. "
        "full: past tracks may still merge, so results wait for the end of the input.",
        choices=("bipartite", "full"),
    )
    max_fill: float = setting(
        2.0, "Longest gap in a track, in seconds, that a window fills with boxes.", bounds=(0.0, 5.0)
    )
