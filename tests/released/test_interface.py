"""Programs written against a release keep working: the interface may grow, and may not shrink or change."""

import json
from pathlib import Path

import pytest

from tests.released import interface

RELEASED = json.loads(Path(__file__).with_name("interface.json").read_text())
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def breaks(old, new):
    """The parameters for which a call that fitted the `old` signature would not fit the `new` one."""
    now = {name: (place, kind, default) for place, (name, kind, default) in enumerate(new)}
    broken = []
    for place, (name, kind, default) in enumerate(old):
        if kind == "VAR_KEYWORD" and name in ("options", "data"):
            continue  # these stood for settings, or for the fields of a pydantic model before its first use
        new_place, new_kind, new_default = now.get(name, (None, None, None))
        moved = kind in POSITIONAL and (new_place, new_kind) != (place, kind)
        if new_kind is None or moved or default not in (None, new_default):
            broken.append(name)
    known = {name for name, _, _ in old}
    required = [name for name, kind, default in new if default is None and not kind.startswith("VAR")]
    return broken + [name for name in required if name not in known]


def test_the_comparison_of_signatures_finds_each_kind_of_break():
    a, b, c = (["a", POSITIONAL[1], None], ["b", POSITIONAL[1], "1"], ["c", POSITIONAL[1], None])
    assert breaks([a], [a, b]) == []
    assert breaks([a, b], [a]) == ["b"]
    assert breaks([a, b], [b, a]) == ["a", "b"]
    assert breaks([a, b], [a, ["b", POSITIONAL[1], "2"]]) == ["b"]
    assert breaks([a], [a, c]) == ["c"]


def test_every_public_name_takes_the_calls_that_it_took():
    now = interface.signatures()
    broken = {name: breaks(old, now[name]) for name, old in RELEASED["signatures"].items()}
    assert {name: faults for name, faults in broken.items() if faults} == {}


def test_every_command_takes_the_flags_that_it_took(monkeypatch):
    monkeypatch.delenv("SCHEMASIM_DATA", raising=False)
    now = interface.commands()
    for command, flags in RELEASED["commands"].items():
        for flag, old in flags.items():
            new = now[command][flag]
            assert (new["nargs"], new["default"]) == (old["nargs"], old["default"]), (command, flag)
            assert not new["choices"] or {*(old["choices"] or [None])} <= {*new["choices"]}, (command, flag)


@pytest.mark.parametrize("name", RELEASED["settings"])
def test_every_setting_keeps_its_default(name):
    old, new = RELEASED["settings"][name], interface.settings()[name]
    assert {key: new["defaults"][key] for key in old["defaults"]} == old["defaults"]
    assert {*old["named"]} <= {*new["named"]}


def test_every_recipe_gives_the_settings_that_it_gave():
    now = interface.recipes()
    for words, old in RELEASED["recipes"].items():
        keys = RELEASED["settings"][words.split()[0]]["defaults"]
        if words.startswith("learning_curves paper"):  # The release lacked these settings of the authors.
            core = old["core"] | ({"identity": 0.05} if "rnn" in words else {})
            old = old | {"jitter": 1, "lures": 90, "core": core}
        if words.startswith("unseen_fillers paper"):  # Linear annealing stood in for the published schedules.
            old = {key: value for key, value in old.items() if key != "anneal"}
        assert {key: value for key, value in now[words].items() if key in keys} == old, words


def test_every_bundled_world_gives_the_episodes_that_it_gave():
    assert interface.digests() == RELEASED["digests"]
