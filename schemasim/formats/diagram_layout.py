"""Place a directed graph in rows, after Sugiyama, Tagawa and Toda.

Nodes take the even rows. An edge takes a place in every row that it crosses, so neither it nor its
label can lie over a node.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

import numpy as np

Edge = tuple[str, str]
Place = Hashable
"""A node's name, or an edge and a row."""
Size = tuple[float, float]

_GAP_ACROSS, _GAP_DOWN = 18.0, 16.0
_SWEEPS = 24


def find_rows(nodes: Sequence[str], edges: Iterable[Edge]) -> dict[str, int]:
    """Give each node an even row, so that only edges that close a cycle point up."""
    targets: dict[str, list[str]] = {node: [] for node in nodes}
    for source, target in edges:
        targets[source].append(target)
    above: dict[str, list[str]] = {}

    def visit(node: str, trail: set[str]) -> None:
        above[node] = []
        for target in targets[node]:
            if target not in above:
                visit(target, trail | {target})
            if target not in trail:
                above[target].append(node)

    for node in nodes:
        if node not in above:
            visit(node, {node})
    rows: dict[str, int] = {}
    for node in TopologicalSorter(above).static_order():
        rows[node] = max((rows[source] + 2 for source in above[node]), default=0)
    return rows


def route(edge: Edge, rows: Mapping[str, int]) -> list[Place]:
    """The places that an edge between two different nodes passes, ends included."""
    start, end = rows[edge[0]], rows[edge[1]]
    step = 1 if end > start else -1
    return [edge[0], *((edge, row) for row in range(start + step, end, step)), edge[1]]


def arrange(
    rows: Mapping[str, int], routes: Iterable[Sequence[Place]], sizes: Mapping[Place, Size]
) -> tuple[dict[Place, tuple[float, float]], dict[Place, float]]:
    """Give the centre of every place, with y growing downwards, and the height of its row."""
    row_of: dict[Place, int] = {node: row for node, row in rows.items()}
    links: dict[Place, list[Place]] = {node: [] for node in rows}
    for places in routes:
        row_of |= {place: place[1] for place in places if isinstance(place, tuple)}
        for one, other in pairwise(places):
            links.setdefault(one, []).append(other)
            links.setdefault(other, []).append(one)
    table: list[list[Place]] = [[] for _ in range(max(row_of.values()) + 1)]
    for place, row in row_of.items():
        table[row].append(place)
    table = _untangle([row for row in table if row], row_of, links)
    x: dict[Place, float] = dict.fromkeys(row_of, 0.0)
    for sweep in range(4 * _SWEEPS):
        for line in table[:: 1 if sweep % 2 else -1]:
            wishes = [fmean(x[other] for other in links[place] or [place]) for place in line]
            x |= zip(line, _spread(wishes, [sizes.get(place, (0, 0))[0] for place in line]), strict=True)
    centres: dict[Place, tuple[float, float]] = {}
    heights: dict[Place, float] = {}
    top = 0.0
    for line in table:
        height = max(sizes.get(place, (0, 0))[1] for place in line)
        centres |= {place: (x[place], top + height / 2) for place in line}
        heights |= dict.fromkeys(line, height)
        top += height + _GAP_DOWN
    return centres, heights


def _untangle(
    table: list[list[Place]], row_of: Mapping[Place, int], links: Mapping[Place, list[Place]]
) -> list[list[Place]]:
    """Sort each row by where its neighbours stand, down and up in turn; keep the fewest crossings."""
    order = {place: index for line in table for index, place in enumerate(line)}

    def beside(place: Place, side: int) -> list[int]:
        return [order[other] for other in links[place] if row_of[other] == row_of[place] + side]

    def crossings(line: list[Place]) -> int:
        ends = np.array([end for place in line for end in sorted(beside(place, 1))])
        return int(np.triu(ends[:, None] > ends).sum())

    tried = []
    for sweep in range(_SWEEPS):
        side = 1 if sweep % 2 else -1
        for line in table[::-side]:
            if sweep % 4 > 1:
                line.reverse()  # Breaks ties the other way.
            line.sort(key=lambda place: fmean(beside(place, side) or [order[place]]))
            order |= {place: index for index, place in enumerate(line)}
        tried.append((sum(map(crossings, table)), [list(line) for line in table]))
    return min(tried, key=lambda attempt: attempt[0])[1]


def _spread(wishes: Sequence[float], widths: Sequence[float]) -> list[float]:
    """Centres near the wishes, in order and without overlap: the mean of pushing right and pushing left."""
    packed = np.cumsum([0, *((left + right) / 2 + _GAP_ACROSS for left, right in pairwise(widths))])
    slack = wishes - packed
    return list(packed + (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2)
