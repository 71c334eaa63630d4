"""Episodes, which are symbols only, and the contract of the worlds that make them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from schemasim.errors import InputError, unknown

Sentence = tuple[str, ...]

SPLITS = ("train", "valid", "seen", "unseen")
MAX_SENTENCES = 1000
"""The longest story that any world or file may hold."""


@dataclass(frozen=True, slots=True)
class Episode:
    """One story, one query about it, and the answer."""

    story: tuple[Sentence, ...]
    query: Sentence
    answer: str
    task: str
    events: tuple[str, ...]
    """The state or action behind each sentence."""
    fillers: Mapping[str, str] = field(default_factory=dict)
    """The type of each token that is a filler. Every other token is an ordinary word."""
    bindings: Mapping[str, str] = field(default_factory=dict)
    """The filler of each role, whether or not the story mentions it."""
    support: tuple[int, ...] = ()
    """Positions in `story`, from 0, of the sentences that give the answer."""

    def rename(self, names: Mapping[str, str]) -> "Episode":
        """Swap fillers for others, whole token by whole token."""
        swap = {old: new for old, new in names.items() if old in self.fillers}
        return replace(
            self,
            story=tuple(tuple(swap.get(token, token) for token in sentence) for sentence in self.story),
            query=tuple(swap.get(token, token) for token in self.query),
            answer=swap.get(self.answer, self.answer),
            fillers={swap.get(token, token): kind for token, kind in self.fillers.items()},
            bindings={role: swap.get(token, token) for role, token in self.bindings.items()},
        )


class World(ABC):
    """A source of episodes.

    `train`, `valid` and `seen` use familiar fillers. `unseen` tells the stories of `seen` again
    with every filler new.
    """

    name: str
    tasks: tuple[str, ...]
    splits: tuple[str, ...] = SPLITS
    finite: bool = False
    """True for published files, whose episodes come in file order whatever the seed."""

    @abstractmethod
    def episodes(
        self, n: int | None = None, *, split: str = "train", seed: int = 0, tasks: Sequence[str] | None = None
    ) -> list[Episode]:
        """Give `n` episodes of the `tasks` (default: all), the same ones for the same arguments.

        Without `n`, a finite world gives all it has and any other gives ten.
        """

    @abstractmethod
    def summary(self) -> list[str]:
        """The lines that `schemasim check` prints."""

    @staticmethod
    def check_count(n: int | None) -> None:
        if n is not None and n < 0:
            raise InputError(f"the number of episodes should be 0 or more, not {n}")

    def select(self, split: str, tasks: Sequence[str | int] | str | int | None) -> tuple[str, ...]:
        """Check a request, and give its tasks by full name. A number will do for `qa2` or `k3`."""
        if split not in self.splits:
            raise InputError(unknown("split", split, self.splits))
        if tasks is None:
            return self.tasks
        chosen = []
        for task in [tasks] if isinstance(tasks, str | int) else tasks:
            matches = [name for name in (str(task), f"qa{task}", f"k{task}") if name in self.tasks]
            if not matches:
                raise InputError(unknown("task", task, self.tasks))
            chosen.append(matches[0])
        if not chosen:
            raise InputError(f"no task given; choose from {', '.join(self.tasks)}")
        return tuple(dict.fromkeys(chosen))
