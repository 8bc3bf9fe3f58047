"""Names that were probably meant to be ours. ROS ignores them without a word."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from difflib import get_close_matches

_SLIP = 3  # letters; a name that is longer still, such as use_namespace, belongs to someone else


def near_misses(kind: str, given: Iterable[str], known: Collection[str]) -> list[str]:
    """A warning for each `given` name that is not `known` but is close to one that is."""
    return [
        f"the {kind} {name} does not exist and is ignored; did you mean {meant}?"
        for name in given
        if name not in known
        for meant in get_close_matches(
            name.lower(), [each for each in known if abs(len(each) - len(name)) <= _SLIP], n=1, cutoff=0.75
        )
    ]
