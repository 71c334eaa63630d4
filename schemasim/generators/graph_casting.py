"""Give a plot its names, and keep the stories of the test splits out of training."""

from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from math import prod
from random import Random

import numpy as np

from schemasim.generators.graph_chains import Case, Profile, by_profile
from schemasim.generators.graph_plots import Plot
from schemasim.generators.graph_schema import Pool, Schema

_PARTS = ("seen",) * 2 + ("valid",) + ("train",) * 7
_FEWEST_TELLINGS = 12
_TRIES = 200

_Choices = Mapping[str, Sequence[str]]


def part_of(path: Sequence[str], fillers: Sequence[str]) -> str:
    """The split that owns a story, from its states and its fillers in order of first mention."""
    digest = blake2b("\n".join([*path, *fillers]).encode(), digest_size=4).digest()
    return _PARTS[int.from_bytes(digest) % len(_PARTS)]


class Cast:
    """The seen or the unseen fillers, and which of them may play each role in each case."""

    def __init__(self, schema: Schema, pools: Mapping[str, Pool]) -> None:
        self.roles = schema.roles
        self.names = {kind: list(pool) for kind, pool in pools.items()}
        self.groups = by_profile(schema, pools)
        self._choices: dict[Case, _Choices] = {}

    def choices(self, case: Case) -> _Choices:
        """The candidates for each role. Tested roles come first, since others could use theirs up."""
        if case not in self._choices:
            profiles = self.profiles(case)
            tested = {role: self.groups[self.roles[role]][profile] for role, profile in profiles.items()}
            free = {role: self.names[kind] for role, kind in self.roles.items() if role not in tested}
            self._choices[case] = tested | free
        return self._choices[case]

    def profiles(self, case: Case) -> dict[str, Profile]:
        """The case's own profiles if the pools have them; failing that, the nearest that they do have."""
        chosen = dict(case.profiles)
        for kind, groups in self.groups.items():
            wanted = {role: profile for role, profile in chosen.items() if self.roles[role] == kind}
            if any(len(groups.get(profile, ())) < n for profile, n in Counter(wanted.values()).items()):
                chosen |= _nearest(wanted, groups)
        return chosen

    def fits(self, case: Case) -> bool:
        """Whether these fillers can make the same conditions true as the case's."""
        return all(_agree(role, case.profiles[role], own) for role, own in self.profiles(case).items())

    def draw(self, case: Case, random: Random) -> dict[str, str]:
        """Bind every role, each to a different filler."""
        bindings = dict.fromkeys(self.roles, "")
        taken = set()
        for role, names in self.choices(case).items():
            while (name := names[int(random.random() * len(names))]) in taken:
                pass
            taken.add(name)
            bindings[role] = name
        return bindings

    def divisible(self, plot: Plot) -> bool:
        """Whether the plot has tellings enough to hold some out without holding out a filler too."""
        used: Counter[int] = Counter()
        options = []
        for role, names in self.choices(plot.case).items():
            if role in plot.mentions:
                options.append(len(names) - used[id(names)])
                used[id(names)] += 1
        return prod(options) >= max(_FEWEST_TELLINGS, 2 * max(options))


class Namer:
    """Draws the bindings of one split, redrawing names until the story is one that the split owns."""

    def __init__(self, cast: Cast, split: str, random: Random) -> None:
        self.cast, self.split, self.random = cast, split, random
        self.selective: dict[tuple[Case, tuple[str, ...]], bool] = {}
        self.last: dict[tuple[Case, tuple[str, ...]], dict[str, str]] = {}

    def bind(self, plot: Plot) -> dict[str, str]:
        key = plot.case, plot.path
        if key not in self.selective:
            self.selective[key] = self.split != "unseen" and self.cast.divisible(plot)
        if not self.selective[key]:
            return self.cast.draw(plot.case, self.random)
        for _ in range(_TRIES):
            bindings = self.cast.draw(plot.case, self.random)
            if part_of(plot.path, [bindings[role] for role in plot.mentions]) == self.split:
                self.last[key] = bindings
                return bindings
        if key in self.last:
            return dict(self.last[key])
        # The hash gave this split none of the plot's few tellings.
        self.selective[key] = False
        return bindings


def _agree(role: str, one: Profile, other: Profile) -> bool:
    return not any(condition.slot.role == role for condition in one ^ other)


def _nearest(wanted: Mapping[str, Profile], groups: Mapping[Profile, list[str]]) -> dict[str, Profile]:
    # Imported here because few worlds need it and it is slow to load.
    from scipy.optimize import linear_sum_assignment

    places = [profile for profile, names in groups.items() for _ in names[: len(wanted)]]
    misfit = np.array([[not _agree(role, own, place) for place in places] for role, own in wanted.items()])
    return {role: places[place] for role, place in zip(wanted, linear_sum_assignment(misfit)[1], strict=True)}
