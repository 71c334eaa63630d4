"""The arguments that `check` and `episodes` share."""

import argparse

from schemasim.episodes import World
from schemasim.sources import bundled, load_world


def add_source(parser: argparse.ArgumentParser) -> None:
    kinds = "a world file, a narrative schema, or a bAbI or CLUTRR file, folder or archive"
    parser.add_argument("source", metavar="SOURCE", help=f"{', '.join(bundled())}, {kinds}")
    parser.add_argument(
        "--task",
        action="append",
        metavar="T",
        help="only this task, such as QPoet, qa2, k3 or 2; may be repeated",
    )
    parser.add_argument(
        "--data",
        action="append",
        metavar="PATH",
        help="published files for SOURCE to complete; may be repeated",
    )
    parser.add_argument(
        "--names", metavar="A,B", help="the names in published files, instead of those detected"
    )


def open_source(args: argparse.Namespace) -> World:
    return load_world(args.source, data=args.data, task=chosen_tasks(args), names=args.names)


def chosen_tasks(args: argparse.Namespace) -> list[str] | None:
    return args.task and [task.strip() for given in args.task for task in given.split(",")]
