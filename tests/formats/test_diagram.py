from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemasim import InputError
from schemasim.formats.diagram import Diagram, dot_text, save_picture
from schemasim.formats.diagram_layout import arrange, find_rows, route

NODES = list("abcdef")


@given(st.lists(st.tuples(st.sampled_from(NODES), st.sampled_from(NODES)), unique=True, max_size=9))
def test_nothing_overlaps_in_any_graph(edges):
    rows = find_rows(NODES, edges)
    routes = [route(edge, rows) for edge in edges if edge[0] != edge[1]]
    sizes = dict.fromkeys(NODES, (80, 30)) | {places[1]: (120, 20) for places in routes}
    centres, _ = arrange(rows, routes, sizes)
    for one, other in combinations(centres, 2):
        size, size2 = sizes.get(one, (0, 0)), sizes.get(other, (0, 0))
        assert any(abs(centres[one][i] - centres[other][i]) > (size[i] + size2[i]) / 2 for i in (0, 1))


def test_only_the_edge_that_closes_a_cycle_points_up():
    assert find_rows("abc", [("a", "c"), ("a", "b"), ("b", "c"), ("c", "a")]) == {"a": 0, "b": 2, "c": 4}


def test_odd_names_stay_text(tmp_path):
    name = '$x^$ <b> "q"\\'
    diagram = Diagram({name: "", "z": ""}, {(name, "z"): "", ("z", "z"): "0.5", ("z", name): "0.5"}, [], [])
    save_picture(diagram, tmp_path / "g.svg")
    assert "$x^$ &lt;b&gt;" in (tmp_path / "g.svg").read_text()
    assert r'"$x^$ <b> \"q\"\\" -> "z"' in dot_text(diagram)


def test_a_tangle_is_refused(tmp_path):
    nodes = dict.fromkeys(map(str, range(40)), "")
    with pytest.raises(InputError, match="too tangled"):
        save_picture(Diagram(nodes, dict.fromkeys(combinations(nodes, 2), ""), [], []), tmp_path / "g.png")
