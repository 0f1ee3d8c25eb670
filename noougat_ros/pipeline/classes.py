"""A detector's labels: names for numbers, groups that mean the same, and the choice of what to track."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from noougat_ros.pipeline.class_lists import CLASS_LISTS, SYNONYMS

_EXCEPT = "not "
_UNCLASSIFIED = {"unknown", "hazard"}  # the detector sees an obstacle, which may be of any class


def _key(label: str) -> str:
    return " ".join(label.casefold().replace("_", " ").split())


def _is_name(label: str) -> bool:
    """Unlike a number, an empty label, or a number that was sent as a raw byte."""
    return label.isprintable() and any(map(str.isalpha, label))


def _groups(lines: Iterable[str]) -> dict[str, str]:
    """Each member's group. A group's own name is a member too."""
    groups: dict[str, str] = {}
    for line in lines:
        name, _, members = (part.strip() for part in line.partition(":"))
        if not (name and members):
            raise ValueError(f'Each of class_groups must read like "vehicle: car, truck", in quotes; got {line!r}')
        for member in filter(None, map(_key, [name, *members.split(",")])):
            if groups.setdefault(member, name) != name:
                raise ValueError(f"class_groups puts {member!r} in both {groups[member]!r} and {name!r}")
    return groups


class ClassMap:
    """Made from the settings of the same names. Those that contradict each other are a ValueError.

    An entry of `classes` such as "not kite" leaves that class out. Nothing else leaves out an unclassified obstacle.
    """

    def __init__(self, classes: Sequence[str], class_names: Sequence[str], class_groups: Sequence[str]) -> None:
        names = CLASS_LISTS.get(_key(class_names[0]), class_names) if len(class_names) == 1 else class_names
        self._names = {str(number): name for number, name in enumerate(names)}
        self._unwanted = {key.removeprefix(_EXCEPT) for key in map(_key, classes) if key.startswith(_EXCEPT)}
        classes = [name for name in classes if not _key(name).startswith(_EXCEPT)]
        self._classes, self._wanted, self._groups = classes, set(map(_key, classes)), _groups(class_groups)
        self._declared = set(map(_key, names))
        for name in classes if names else ():
            if _key(name) not in self._declared | self._groups.keys() | self._names.keys() | _UNCLASSIFIED:
                raise ValueError(f"classes has {name!r}, which is in neither class_names nor class_groups")
        self._seen: set[str] = set()  # of the wanted classes
        self.name = lru_cache(maxsize=4096)(self._name)

    def _aliases(self, label: str) -> tuple[str, str, str]:
        """The label, its name, and that one's group."""
        name = self._names.get(label.strip(), label)
        return label, name, self._groups.get(_key(name)) or self._groups.get(_key(label), name)

    def _name(self, label: object) -> str | None:
        """The class under which a label is tracked, or None if it is not."""
        aliases = self._aliases(str(label))
        keys = set(map(_key, aliases))
        self._seen |= keys & self._wanted
        wanted = not self._wanted or keys & (self._wanted | _UNCLASSIFIED)
        return aliases[-1] if wanted and not keys & self._unwanted else None

    def among(self, labels: Sequence[str]) -> tuple[str, ...]:
        """`classes` as a detector with these labels spells them. Those that it lacks stay as they are."""
        kept = [label for label in labels if (self._wanted or self._unwanted) and self.name(label) is not None]
        return *kept, *(name for name in self._classes if _key(name) not in self._seen)

    def mismatch(self, label: object) -> str:
        """For a label that is not tracked: why that looks like a mistake, if it does."""
        aliases = self._aliases(str(label))
        name = aliases[1]
        key, start = _key(name), f"classes is {self._classes}, but the detector says {name!r}"
        if key in self._declared or self._unwanted.intersection(map(_key, aliases)):
            return ""
        if not any(map(_is_name, self._wanted)):
            return "" if key.isdigit() else f"{start}, which is not a number. Give classes as the detector does"
        if not _is_name(name):
            return f"{start}, which has no name. Set class_names, such as [coco], or give classes as the detector does"
        alike = {word for words in SYNONYMS if key in words for word in words} | {key + "s", key.removesuffix("s")}
        if meant := sorted(alike & self._wanted - self._seen):
            return f'{start}. Add that to classes, or set class_groups to ["{meant[0]}: {name}"]'
        lists = [names for names in CLASS_LISTS.values() if key in names]
        if lists and not (self._seen or self._wanted & {*self._groups, *(one for names in lists for one in names)}):
            return f"{start}, as do those that have none of these classes. If it has them, list all in class_names"
        return ""

    @property
    def has_matched(self) -> bool:
        return bool(self._seen) or not self._wanted
