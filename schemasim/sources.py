"""Find out what a name or path is, and open it as a world."""

from importlib import import_module
from pathlib import Path

from schemasim.episodes import World
from schemasim.errors import InputError, unknown
from schemasim.formats.yaml_file import Document, read_yaml

KINDS = ("graph", "simulation", "kinship")
"""Each kind is a module of `schemasim.generators` with `load(document) -> World`."""


def bundled() -> dict[str, Path]:
    """The worlds that ship with the package: inside it once installed, beside it in a checkout."""
    package = Path(__file__).parent
    folder = package / "worlds" if (package / "worlds").is_dir() else package.parent / "worlds"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_world(source: str | Path) -> World:
    """Open a bundled world by name, or a world file by path."""
    path = bundled().get(str(source), Path(source).expanduser())
    if not path.exists():
        raise InputError(f"{unknown('world', str(source), bundled())}, or give the path of a file")
    return _generator(read_yaml(path))


def _generator(document: Document) -> World:
    kind = document.data.get("kind") if isinstance(document.data, dict) else None
    if kind is None:
        raise document.error([], f"a world needs the key kind: one of {', '.join(KINDS)}")
    if kind not in KINDS:
        raise document.error(["kind"], unknown("kind", kind, KINDS))
    return import_module(f"schemasim.generators.{kind}").load(document)
