"""A labelled directed graph, written as a picture or in Graphviz's language."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from schemasim.errors import InputError
from schemasim.formats.diagram_layout import Edge, Place, Size, arrange, find_rows, route
from schemasim.formats.text import replacing

MAX_PLACES = 5000
"""The rows crossed by all edges together, which bounds the time that a picture takes."""

_FILL, _END_FILL, _INK, _MARKED_INK = "#eef3f8", "#cfe0f0", "#33414e", "#a8480a"
_NAME, _SMALL = 10.0, 8.0
_LOOP = 20.0
_DPI, _MOST_PIXELS = 200, 8000

_Point = tuple[float, float]


@dataclass(frozen=True)
class Diagram:
    nodes: Mapping[str, str]
    """The caption under each name. The first node goes on top."""
    edges: Mapping[Edge, str]
    ends: Collection[str]
    """Nodes to shade."""
    marked: Collection[str]
    """Nodes whose outgoing edges are coloured."""

    def fill(self, node: str) -> str:
        return _END_FILL if node in self.ends else _FILL

    def ink(self, edge: Edge) -> str:
        return _MARKED_INK if edge[0] in self.marked else _INK


def dot_text(diagram: Diagram) -> str:
    """The diagram as a Graphviz file."""

    def quote(text: str) -> str:
        escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\n")
        return f'"{escaped}"'

    lines = ['node [shape=box, style="rounded,filled", fontname=Helvetica]', "edge [fontname=Helvetica]"]
    for node, caption in diagram.nodes.items():
        label = f"{node}\n{caption}".strip()
        lines.append(f'{quote(node)} [label={quote(label)}, fillcolor="{diagram.fill(node)}"]')
    for edge, label in diagram.edges.items():
        lines.append(
            f'{quote(edge[0])} -> {quote(edge[1])} [label={quote(label)}, color="{diagram.ink(edge)}"]'
        )
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def save_picture(diagram: Diagram, path: Path) -> None:
    """Save the diagram in the format that the path's ending names."""
    # Imported here so that the commands that draw nothing start quickly.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows = find_rows(list(diagram.nodes), diagram.edges)
    routes = {edge: route(edge, rows) for edge in diagram.edges if edge[0] != edge[1]}
    if sum(map(len, routes.values())) > MAX_PLACES:
        raise InputError("the graph is too tangled for a picture; write a .dot file for Graphviz", path)
    # Text stays text, both against TeX and for whoever edits the figure.
    with rc_context(
        {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "pdf.fonttype": 42}
    ):
        figure = Figure(dpi=72)
        _Painter(diagram, figure).paint(rows, routes)
        dpi = min(_DPI, _MOST_PIXELS / max(figure.get_size_inches()))
        with replacing(path) as temporary:
            figure.savefig(temporary, format=path.suffix[1:].lower(), dpi=dpi)


class _Painter:
    """Draws in points, with y growing downwards."""

    def __init__(self, diagram: Diagram, figure: Any) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        self.diagram, self.figure = diagram, figure
        self.renderer = FigureCanvasAgg(figure).get_renderer()
        self.axes = figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()

    def write(self, text: str, at: _Point, size: float, **style: Any) -> Any:
        return self.axes.text(*at, text, size=size, **{"ha": "center", "va": "center", "color": _INK} | style)

    def measure(self, text: str, size: float, **style: Any) -> Size:
        artist = self.write(text, (0, 0), size, **style)
        box = artist.get_window_extent(self.renderer)
        artist.remove()
        return 1.05 * box.width, box.height

    def paint(self, rows: Mapping[str, int], routes: Mapping[Edge, Sequence[Place]]) -> None:
        diagram = self.diagram
        boxes: dict[Place, Size] = {}
        for node, caption in diagram.nodes.items():
            width = max(self.measure(node, _NAME, weight="bold")[0], self.measure(caption, _SMALL)[0])
            boxes[node] = width + 18, 32
        sizes = dict(boxes)
        for edge, label in diagram.edges.items():
            width, height = self.measure(label, _SMALL)
            if edge in routes:
                sizes[routes[edge][1]] = (width, height + 4) if label else (0, 0)
            else:
                sizes[edge[0]] = boxes[edge[0]][0] + 2 * (_LOOP + width), max(boxes[edge[0]][1], height)
        centres, heights = arrange(rows, routes.values(), sizes)
        for node in diagram.nodes:
            self.node(node, centres[node], boxes[node])
        ports = _ports(routes, centres, boxes)
        for edge in diagram.edges:
            if edge in routes:
                between = [(centres[place], heights[place]) for place in routes[edge][1:-1] if heights[place]]
                self.edge(edge, ports[edge], between)
            else:
                self.loop(edge, centres[edge[0]], boxes[edge[0]])
        sides = [x + side * sizes.get(p, (0, 0))[0] / 2 for p, (x, _) in centres.items() for side in (-1, 1)]
        left, right = min(sides) - 12, max(sides) + 12
        top, bottom = -12, max(y + heights[place] / 2 for place, (_, y) in centres.items()) + 12
        self.axes.set(xlim=(left, right), ylim=(bottom, top))
        self.figure.set_size_inches((right - left) / 72, (bottom - top) / 72)

    def node(self, node: str, centre: _Point, box: Size) -> None:
        from matplotlib.patches import FancyBboxPatch

        (x, y), caption = centre, self.diagram.nodes[node]
        corner = x - box[0] / 2, y - box[1] / 2
        style = "round,pad=0,rounding_size=6"
        self.axes.add_patch(FancyBboxPatch(corner, *box, style, fc=self.diagram.fill(node), ec=_INK, lw=0.8))
        self.write(node, (x, y - 5 if caption else y), _NAME, weight="bold")
        self.write(caption, (x, y + 7), _SMALL)

    def edge(self, edge: Edge, ports: Sequence[_Point], between: Sequence[tuple[_Point, float]]) -> None:
        """Run straight through each row, and bend only in the gaps between rows."""
        down = 1 if ports[1][1] > ports[0][1] else -1
        stops = [(x, y + side * down * height / 2) for (x, y), height in between for side in (-1, 1)]
        stops = [ports[0], *stops, (ports[1][0], ports[1][1] - 5 * down), ports[1]]
        curve = [stops[0]]
        for (x0, y0), (x1, y1) in pairwise(stops):
            curve += [(x0, y0 + (y1 - y0) * 0.6), (x1, y1 - (y1 - y0) * 0.6), (x1, y1)]
        self.arrow(edge, curve, (0, down))
        if label := self.diagram.edges[edge]:
            backing = {"fc": "white", "ec": "none", "pad": 1}
            self.write(label, between[0][0], _SMALL, color=self.diagram.ink(edge), bbox=backing)

    def loop(self, edge: Edge, centre: _Point, box: Size) -> None:
        x, y = centre[0] + box[0] / 2, centre[1]
        self.arrow(edge, [(x, y - 8), (x + _LOOP, y - 14), (x + _LOOP + 4, y + 8), (x, y + 8)], (-1, 0))
        self.write(self.diagram.edges[edge], (x + _LOOP, y), _SMALL, color=self.diagram.ink(edge), ha="left")

    def arrow(self, edge: Edge, curve: Sequence[_Point], heading: _Point) -> None:
        from matplotlib.patches import PathPatch, Polygon
        from matplotlib.path import Path as Outline

        ink, (x, y), (dx, dy) = self.diagram.ink(edge), curve[-1], heading
        outline = Outline(curve, [Outline.MOVETO] + [Outline.CURVE4] * (len(curve) - 1))
        self.axes.add_artist(PathPatch(outline, fc="none", ec=ink, lw=0.9))
        base = [(x - 6 * dx + side * dy, y - 6 * dy + side * dx) for side in (-2.6, 2.6)]
        self.axes.add_artist(Polygon([(x, y), *base], color=ink, lw=0))


def _ports(
    routes: Mapping[Edge, Sequence[Place]], centres: Mapping[Place, _Point], boxes: Mapping[Place, Size]
) -> dict[Edge, list[_Point]]:
    """Where each edge leaves and enters: spaced along the side of a box, in the order of their headings."""
    sides: dict[tuple[Place, int], list[tuple[float, Edge, int]]] = {}
    for edge, places in routes.items():
        for end, (node, near) in enumerate([places[:2], places[:-3:-1]]):
            side = 1 if centres[near][1] > centres[node][1] else -1
            sides.setdefault((node, side), []).append((centres[near][0], edge, end))
    ports = {edge: [(0.0, 0.0)] * 2 for edge in routes}
    for (node, side), users in sides.items():
        (x, y), (width, height) = centres[node], boxes[node]
        for index, (_, edge, end) in enumerate(sorted(users), 1):
            ports[edge][end] = x + width * (index / (len(users) + 1) - 0.5), y + side * height / 2
    return ports
