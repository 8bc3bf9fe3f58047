"""ROS 2 params files, read without ROS."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from depth_sr_ros.atomic import note_input
from depth_sr_ros.errors import InputError

_MARKER = "ros__parameters"
_MAX_BYTES = 16 << 20


class Parameter(NamedTuple):
    section: str  # a node's full name, which may hold the wildcards * and **
    name: str
    value: Any  # text as written, a bool, or a list
    line: int

    @property
    def node(self) -> str:
        return self.section.rpartition("/")[2]


def read_params(path: Path) -> list[Parameter]:
    """Every parameter in the file, in order. A repeated section adds to the earlier one, as in ROS."""
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is over {_MAX_BYTES >> 20} MiB, too large for a params file")
    note_input(path)
    content = path.read_bytes()
    if not content.strip():
        raise InputError(f"{path} is empty")
    try:
        documents = list(yaml.compose_all(content, yaml.SafeLoader))
        return [_parameter(keys, node) for root in documents for keys, node in _leaves(root, (), set())]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; the file holds no-break spaces, so retype them" if "\xa0".encode() in content else ""
        raise InputError(f"{path}, line {line}: {error.problem}{hint}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not YAML in UTF-8 ({str(error).splitlines()[0]})") from error


def for_nodes(parameters: list[Parameter], nodes: Collection[str], namespace: str | None) -> list[Parameter]:
    """Those that ROS gives to `nodes` in `namespace`; if that is None, in the one that the file uses."""
    if namespace is None:
        homes = [each.section.rpartition("/")[0] for each in parameters if each.node in (*nodes, "**", "*")]
        named = sorted({home for home in homes if "*" not in home} - {""})
        if len(named) > 1:
            raise InputError(f"the params file serves {' and '.join(named)}; choose one with --namespace")
        namespace = named[0] if named else ""
        if named and any(each.section == f"/{node}" for each in parameters for node in nodes):
            raise InputError(f"the params file serves / and {namespace}; choose one with --namespace")
    full_names = ["/" + f"{namespace.strip('/')}/{node}".lstrip("/") for node in nodes]
    return [each for each in parameters if any(_matches(each.section, name) for name in full_names)]


def _matches(section: str, full_name: str) -> bool:
    pattern = re.escape(section).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
    return re.fullmatch(pattern, full_name) is not None


def _refusal(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _leaves(
    node: yaml.Node, keys: tuple[str, ...], seen: set[int]
) -> Iterator[tuple[tuple[str, ...], yaml.Node]]:
    if id(node) in seen:
        raise _refusal(node, "ROS 2 does not read YAML aliases; write the value out")
    seen.add(id(node))
    if isinstance(node, yaml.MappingNode):
        for key, child in node.value:
            yield from _leaves(child, (*keys, key.value if isinstance(key.value, str) else "?"), seen)
    elif node.value != "" or _MARKER in keys[:-1]:  # a section with all its lines commented out is empty
        yield keys, node


def _parameter(keys: tuple[str, ...], node: yaml.Node) -> Parameter:
    if _MARKER not in keys[1:-1]:
        found = keys[-1] if keys else str(node.value)[:40]
        raise _refusal(
            node, f"expected 'name: value' indented under a node's name and {_MARKER}, not {found!r}"
        )
    marker = keys.index(_MARKER)
    section = "/" + "/".join(key.strip("/") for key in keys[:marker]).lstrip("/")
    value = node.value
    if isinstance(node, yaml.SequenceNode):
        value = [each.value if isinstance(each, yaml.ScalarNode) else "..." for each in node.value]
    if node.tag.endswith(":bool"):
        value = yaml.SafeLoader.bool_values.get(str(value).lower(), value)
    return Parameter(section, ".".join(keys[marker + 1 :]), value, node.start_mark.line + 1)
