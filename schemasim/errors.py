"""The one error that bad input raises, and the wording of its commonest messages."""

import difflib
import sys
from collections.abc import Callable, Iterable
from os import PathLike, devnull, dup2

_MOST_CHOICES = 50


class InputError(ValueError):
    """A fault in a user's file, setting or argument. Its text is the whole report."""

    def __init__(self, cause: str, file: str | PathLike[str] | None = None, line: int | None = None) -> None:
        self.cause, self.file, self.line = cause, file, line
        place = "" if file is None else f"{file}: " if line is None else f"{file}:{line}: "
        super().__init__(place + cause)


def unknown(what: str, given: object, choices: Iterable[object]) -> str:
    """Say that `given` is no known `what`, with the nearest match and the choices."""
    names = [str(choice) for choice in choices]
    near = difflib.get_close_matches(str(given)[:100], names[:1000], n=1)
    hint = f" (did you mean {near[0]}?)" if near else ""
    more = ", ..." if len(names) > _MOST_CHOICES else ""
    listed = ", ".join(names[:_MOST_CHOICES]) or "nothing"
    return f"unknown {what} {given!r:.100}{hint}; choose from {listed}{more}"


def run_command(command: Callable[[], int | None]) -> int:
    """Run a command's body and give its exit status: 2, with one line, for bad input."""
    try:
        status = command() or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader (`head`, say) has what it wants; stop Python complaining again at exit.
        with open(devnull, "w") as sink:
            dup2(sink.fileno(), sys.stdout.fileno())
        return 0
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
    except OSError as error:
        print(f"error: {InputError(error.strerror or str(error), error.filename)}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 2
