"""Settings, declared once: the library, the command, the nodes' parameters, config/ and the docs all read these.

A group may hold other groups. Users see one flat list of names, which `of` and `values` convert from and to.
"""

import dataclasses
import difflib
import numbers
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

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


def group(kind: type["Settings"], without: Collection[str] = ()) -> Any:
    """A field that holds another group. The names in `without` are not offered, and keep their defaults."""
    specs = {name: spec for name, spec in kind.specs().items() if name not in without}
    return dataclasses.field(default_factory=kind, metadata={"group": kind, "specs": specs})


@dataclass(frozen=True)
class Settings:
    """A group of settings whose values have been checked."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if spec := field.metadata.get("spec"):
                object.__setattr__(self, field.name, spec.checked(field.name, getattr(self, field.name)))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        found: dict[str, Spec] = {}
        for field in dataclasses.fields(cls):
            found |= field.metadata.get("specs") or {field.name: field.metadata["spec"]}
        return found

    @classmethod
    def of(cls: type[S], values: Mapping[str, Any]) -> S:
        """The defaults, overridden by `values`. An unknown name is a TypeError that lists the known ones."""
        known, own = list(cls.specs()), {}
        for name in values.keys() - known:
            guess = "".join(f" Did you mean {match!r}?" for match in difflib.get_close_matches(name, known, 1))
            raise TypeError(f"Unknown setting {name!r}.{guess} The settings are: {', '.join(known)}")
        for field in dataclasses.fields(cls):
            if kind := field.metadata.get("group"):
                own[field.name] = kind.of({name: values[name] for name in field.metadata["specs"] if name in values})
            elif field.name in values:
                own[field.name] = values[field.name]
        return cls(**own)

    def values(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            found |= value.values() if isinstance(value, Settings) else {field.name: value}
        return {name: found[name] for name in self.specs()}

    def changed(self: S, values: Mapping[str, Any], *, live: bool = True) -> S:
        """A copy with new values. While tracking is `live`, only live settings may differ."""
        new, old = self.of({**self.values(), **values}), self.values()
        for name, value in new.values().items():
            if live and value != old[name] and not self.specs()[name].live:
                raise ValueError(f"{name} cannot change while tracking; set it at the start")
        return new
