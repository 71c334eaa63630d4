"""YAML that remembers its line numbers, keeps every value as text, and has limits.

Scalars stay strings so that a filler called No or 007 keeps its name; the pydantic model that
reads a document turns into numbers only the values that should be numbers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from schemasim.errors import InputError
from schemasim.formats.text import read_text
from schemasim.validation import Key, first_fault

MAX_BYTES = 2 * 2**20
MAX_DEPTH = 20
MAX_VALUES = 200_000
"""Counted after aliases are expanded."""

Model = TypeVar("Model", bound=BaseModel)
_Lines = dict[Key, tuple[int, "_Lines"]]


@dataclass(frozen=True)
class Document:
    """The content of a file as dicts, lists and strings (None for an empty value)."""

    path: str | Path
    data: Any
    lines: _Lines

    def error(self, keys: Sequence[Key], cause: str) -> InputError:
        """An error placed at the line of the deepest of `keys` that the file has."""
        line, inner = 1, self.lines
        for key in keys:
            if key in inner:
                line, inner = inner[key]
        return InputError(cause, self.path, line)

    def parse(self, model: type[Model]) -> Model:
        """Validate the document against `model`."""
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            raise self.error(*first_fault(error)) from None


class _Node(NamedTuple):
    value: Any
    lines: _Lines
    size: int = 1
    depth: int = 0


class _Builder:
    def __init__(self, events: Iterator[Any], path: str | Path) -> None:
        self.events, self.path = events, path
        self.anchors: dict[str, _Node] = {}
        self.size = 0

    def fault(self, event: Any, cause: str) -> InputError:
        return InputError(cause, self.path, event.start_mark.line + 1)

    def node(self, event: Any, level: int) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.fault(event, f"the alias *{event.anchor} names nothing defined above it")
            node = self.anchors[str(event.anchor)]
            self.count(event, node.size, level + node.depth)
            return node
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise self.fault(event, f"YAML tags such as {event.tag} are not read; quote the value")
        self.count(event, 1, level)
        if isinstance(event, yaml.ScalarEvent):
            node = _Node(None if event.value == "" and not event.style else event.value, {})
        else:
            node = self.collection(event, level)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def count(self, event: Any, size: int, depth: int) -> None:
        self.size += size
        if self.size > MAX_VALUES:
            raise self.fault(event, f"more than {MAX_VALUES:,} values, counting what aliases repeat")
        if depth > MAX_DEPTH:
            raise self.fault(event, f"nested more than {MAX_DEPTH} levels deep")

    def collection(self, start: Any, level: int) -> _Node:
        mapping = isinstance(start, yaml.MappingStartEvent)
        values: dict[Key, Any] = {}
        lines: _Lines = {}
        before, depth = self.size, 0
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            key = self.node(event, level + 1).value if mapping else len(values)
            if not isinstance(key, str | int):
                raise self.fault(event, "a key must be plain text; quote a value that starts with { or [")
            if key in values:
                raise self.fault(event, f"duplicate key {key!r}, first given on line {lines[key][0]}")
            child = self.node(next(self.events) if mapping else event, level + 1)
            values[key], lines[key] = child.value, (event.start_mark.line + 1, child.lines)
            depth = max(depth, child.depth + 1)
        if isinstance(values.get("<<"), dict):
            values, lines = values.pop("<<") | values, lines.pop("<<")[1] | lines
        return _Node(values if mapping else list(values.values()), lines, self.size - before + 1, depth)


def read_yaml(path: str | Path) -> Document:
    """Read the one YAML document in a file."""
    return parse_yaml(read_text(path, MAX_BYTES), path)


def parse_yaml(text: str, path: str | Path) -> Document:
    """Read the one YAML document in `text`; errors name `path`."""
    framing = yaml.StreamStartEvent | yaml.StreamEndEvent | yaml.DocumentStartEvent | yaml.DocumentEndEvent
    try:
        stream = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        builder = _Builder((event for event in stream if not isinstance(event, framing)), path)
        first = next(builder.events, None)
        if first is None:
            raise InputError("the file is empty", path, 1)
        root = builder.node(first, 0)
        for event in builder.events:
            if getattr(event, "value", None) != "":
                raise builder.fault(event, "a second YAML document starts here; keep one in each file")
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        cause = f"not valid YAML: {error.problem}"
        if "\t" in "".join(text.split("\n")[line : line + 1]):
            cause += "; indent with spaces, not tabs"
        elif error.context_mark and error.context_mark.line != line:
            cause += f" ({error.context} from line {error.context_mark.line + 1})"
        raise InputError(cause, path, line + 1) from None
    except yaml.reader.ReaderError as error:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, found.start()) + 1 if found else 1
        raise InputError(f"not valid YAML: {error.reason}", path, line) from None
    return Document(path, root.value, root.lines)
