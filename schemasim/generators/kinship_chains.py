"""Chains of relations that leave exactly one answer, whatever the rest of the family is like."""

from collections.abc import Mapping, Sequence
from random import Random

from schemasim.generators.kinship_tree import GENDERS, START, Path, Person, Step, follow

MAX_STATES = 5000

_State = frozenset[Path]
"""Everybody whom a chain could have led to so far."""


class Chains:
    """The chains of `facts` that end in one of the `answers`. Raises ValueError if there are too many."""

    def __init__(
        self, relations: Mapping[str, Sequence[Step]], facts: Sequence[str], answers: Sequence[str]
    ) -> None:
        self.relations = relations
        meanings = {answer: follow(START, relations[answer]) for answer in answers}
        # A chain that strays further than this seldom comes back, and the states would be endless.
        furthest = 1 + max(len(path) for paths in meanings.values() for path in paths)
        states: list[_State] = [START]
        numbers = {START: 0}
        self.moves: list[list[tuple[str, int]]] = []
        for state in states:
            self.moves.append([])
            for fact in facts:
                after = follow(state, relations[fact])
                if after and max(map(len, after)) <= furthest:
                    if after not in numbers:
                        numbers[after] = len(states)
                        states.append(after)
                    self.moves[-1].append((fact, numbers[after]))
            if len(states) > MAX_STATES:
                raise ValueError(
                    f"these relations combine in over {MAX_STATES:,} ways; use fewer or nearer ones"
                )
        self.endings = [[_only_answer(state, meanings) for state in states]]
        """The answers that each state can come to in 0, 1, 2... more facts."""

    def answers(self, length: int, state: int = 0) -> frozenset[str]:
        while len(self.endings) <= length:
            later = self.endings[-1]
            self.endings.append([frozenset().union(*(later[to] for _, to in moves)) for moves in self.moves])
        return self.endings[length][state]

    def walk(self, length: int, answer: str, rng: Random) -> tuple[list[Person], list[str]] | None:
        """Try to walk through a new family, meeting nobody twice. Give the people and the relations."""
        people, facts, state = [Person(rng.choice(GENDERS))], [], 0
        self.answers(length)
        for endings in reversed(self.endings[:length]):
            options = [move for move in self.moves[state] if answer in endings[move[1]]]
            while options:
                fact, state = options.pop(rng.randrange(len(options)))
                person = people[-1].relative(self.relations[fact], rng)
                if person and person not in people:
                    break
            else:
                return None
            people.append(person)
            facts.append(fact)
        return people, facts


def _only_answer(state: _State, meanings: Mapping[str, _State]) -> frozenset[str]:
    possible = [answer for answer, paths in meanings.items() if state & paths]
    return frozenset(possible if len(possible) == 1 and state <= meanings[possible[0]] else ())
