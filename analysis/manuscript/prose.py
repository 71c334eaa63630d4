"""The sentences of a Methods section, as plain text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from pathlib import PureWindowsPath
from typing import Any

import yaml

from analysis.loading.folders import EARLIER, STORY, Run, natural, text
from analysis.manuscript.saved_model import core_arguments, trained_parameters
from schemasim.settings import CORES, ENCODINGS

_PACKAGES = {
    "keras": "Keras",
    "tensorflow": "TensorFlow",
    "jax": "JAX",
    "torch": "PyTorch",
    "transformers": "Transformers",
    "numpy": "NumPy",
    "sacred": "Sacred",
}


@cache
def catalogue() -> dict[str, Any]:
    return yaml.safe_load(files("analysis.manuscript").joinpath("catalogue.yaml").read_text(encoding="utf-8"))


def joined(words: Iterable[str], last: str = "and") -> str:
    *most, final = dict.fromkeys(words) or [""]
    return f"{', '.join(most)} {last} {final}" if most else final


def values(found: Iterable[Any], last: str = "or") -> str:
    """List distinct values, or give the range of many numbers."""
    distinct = sorted({text(value): value for value in found if text(value)}.values(), key=natural)
    words = [f"{value:,}" if type(value) is int else text(value) for value in distinct]
    numbers = all(isinstance(value, int | float) for value in distinct)
    return f"{words[0]} to {words[-1]}" if numbers and len(words) > 4 else joined(words, last)


def seeds(runs: Iterable[Run]) -> str:
    numbers = sorted({run.settings["seed"] for run in runs if text(run.settings.get("seed"))}, key=natural)
    unbroken = (
        len(numbers) > 2
        and type(numbers[0]) is int
        and numbers == [numbers[0] + n for n in range(len(numbers))]
    )
    return f"{numbers[0]} to {numbers[-1]}" if unbroken else joined(map(text, numbers))


def counted(number: str, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != '1')}"


def file_name(path: Any) -> str:
    """Drop the folders, which mean nothing to a reader."""
    return joined(map(file_name, path)) if isinstance(path, list) else PureWindowsPath(text(path)).name


def split_by(runs: Iterable[Run], key: Callable[[Run], Any]) -> list[list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[text(key(run))].append(run)
    return list(groups.values())


def attributed(runs: Sequence[Run], sentences_of: Callable[[Run], list[str]]) -> Iterator[str]:
    """Give each sentence once, and say which runs it applies to if that is not all of them."""
    sentences = list(map(sentences_of, runs))
    for sentence in dict.fromkeys(one for own in sentences for one in own):
        having = [run for run, own in zip(runs, sentences, strict=True) if sentence in own]
        models = joined(text(run.settings.get("model")) for run in having)
        yield f"In {len(having)} of {len(runs)} runs ({models}): " * (len(having) < len(runs)) + sentence


class Prose:
    """Writes about sets of runs, and remembers the references that it has cited."""

    def __init__(self) -> None:
        self.cited: set[str] = set()

    def cite(self, wording: str) -> str:
        """Expand the citations in the catalogue's wording. A user's text never passes through here."""

        def citation(match: re.Match[str]) -> str:
            self.cited.add(key := match[2])
            authors, year, _ = catalogue()["references"][key]
            return f"({authors}, {year})" if match[1] == "[" else f"{authors} ({year})"

        return re.sub(r"([\[(])(\w+)[\])]", citation, wording)

    def references(self) -> list[str]:
        return sorted(catalogue()["references"][key][2] for key in self.cited)

    def stories(self, runs: Sequence[Run]) -> Iterator[str]:
        """Describe runs that share their `world` and `data`."""
        world, data = text(runs[0].config.get("world")), runs[0].config.get("data")
        if data or not (world.lower().endswith((".yaml", ".yml")) or file_name(world) == world):
            yield f"Episodes were read from {file_name(data or world)}."
        elif world:
            known = self.cite(catalogue()["worlds"].get(world, ""))
            yield f"Episodes were generated from {known or f'the world {file_name(world)}'}."
            if (size := _setting(runs, "train_episodes")) and not _online(runs):
                tests = _setting(runs, "test_episodes")
                yield f"The training set had {size} episodes, and each test set had {tests} per task."
        yield from _alternatives(runs, ("pool",), _pool)
        yield from _alternatives(runs, ("paths", "schedule"), _paths)
        if runs[0].experiment == "battery":
            yield f"The test was version {_setting(runs, 'version')} of schemasim's binding battery."
        tested = [split for run in runs for split, _ in run.accuracy if not split.startswith(EARLIER)]
        if tested and not _online(runs):
            yield f"The final test covered these splits: {joined(tested)}."

    def learner(self, runs: Sequence[Run]) -> Iterator[str]:
        """Describe runs that share their `model`."""
        model = text(runs[0].settings.get("model"))
        if _language_model(runs[0]):
            yield from _prompting(runs)
            return
        name = self.cite(catalogue()["models"].get(model, {}).get("name", "")) or model or "not recorded"
        found = [core_arguments(run) | _mapping(run, "core") | _mapping(run, "learner") for run in runs]
        if model in CORES:
            found = [{"units": run.settings.get("units")} | own for run, own in zip(runs, found, strict=True)]
        keys = dict.fromkeys(key for own in found for key in own if text(own[key]))
        arguments = "; ".join(f"{key} = {values(own.get(key) for own in found)}" for key in keys)
        yield f"The learner was {name}."
        if arguments:
            yield f"Its settings were: {arguments}."
        counts = list(map(trained_parameters, runs))
        if any(counts):
            where = " where this was recorded" * (None in counts)
            yield f"It had {values(counts)} trained parameters{where}."
        elif _is_network(runs[0]):
            yield "Its number of parameters was not recorded."
        yield from _alternatives(runs, ("encoding", "redraw", "name_blind", "redraw_types"), self._encoding)
        yield from _alternatives(runs, ("readout",), _readout)
        yield from _alternatives(runs, ("init",), _start)
        yield from _alternatives(runs, ("lesions",), _lesions)
        yield from _optimiser(runs)
        yield from _participants(runs) if _online(runs) else _training(runs)
        yield from _search(runs)

    def _encoding(self, runs: Sequence[Run]) -> str:
        config = runs[0].config
        if (encoding := text(config.get("encoding"))) not in catalogue()["encodings"]:
            return ""
        vectors = self.cite(catalogue()["encodings"][encoding]).format(dim=_setting(runs, "dim"))
        sentence = f"words were represented by {vectors}"
        redraw = config.get("redraw") or ENCODINGS[encoding].redraw
        if config.get("name_blind"):
            return f"{sentence}, and all fillers had the same vector"
        if redraw == "never" or encoding == "placeholders":
            return sentence
        types = (
            f" of type {joined(map(text, config['redraw_types']), 'or')}"
            if config.get("redraw_types")
            else ""
        )
        return f"{sentence}, and the vectors of fillers{types} were redrawn for every {redraw}"

    def software(self, runs: Sequence[Run]) -> Iterator[str]:
        versions = defaultdict(list)
        for run in runs:
            used = {"schemasim", "numpy", "sacred"}
            for name in _PACKAGES.keys() & _language_model(run).keys():
                versions[name].append(_language_model(run)[name])
            if _is_network(run):
                used |= {"keras", text(run.summary.get("backend"))}
            for package in (run.record.get("experiment") or {}).get("dependencies") or ():
                name, _, version = text(package).partition("==")
                if name in used:
                    versions[name].append(version)
        own = values(versions.pop("schemasim", ())) or "[add its version]"
        others = joined(
            f"{title} {values(versions[name])}" for name, title in _PACKAGES.items() if name in versions
        )
        yield f"We used schemasim {own} {self.cite('[schemasim]')}{f', with {others}' * bool(others)}."
        if devices := values(_hardware(run) for run in runs):
            yield f"Simulations ran on {devices}."

    def departures(self, runs: Sequence[Run]) -> Iterator[str]:
        """Give the models' departures of structure, and then those of settings, which the runs record."""
        for own in split_by(runs, lambda run: run.settings.get("model")):
            entry = catalogue()["models"].get(text(own[0].settings.get("model")), {})
            yield from map(self.cite, entry.get("departures", ()))

        def of_settings(run: Run) -> list[str]:
            found = run.summary.get("departures") or ()
            paper = self.cite(catalogue()["papers"].get(run.experiment, "")) if found else ""
            return [f"{text(one)} {paper}".strip() for one in found]

        yield from attributed(runs, of_settings)
        if unrecorded := sum("departures" not in run.summary for run in runs):
            which = "" if unrecorded == len(runs) else f" for {unrecorded} of the runs"
            yield f"Whether the settings differ from a paper's was not recorded{which}."


def _setting(runs: Iterable[Run], name: str) -> str:
    return values(run.settings.get(name) for run in runs)


def _mapping(run: Run, name: str) -> dict[str, Any]:
    return value if isinstance(value := run.config.get(name), dict) else {}


def _is_network(run: Run) -> bool:
    return "lr" in run.config or "encoding" in run.config


def _language_model(run: Run) -> dict[str, Any]:
    return facts if isinstance(facts := run.summary.get("language_model"), dict) else {}


def _prompting(runs: Sequence[Run]) -> Iterator[str]:
    name, facts = text(runs[0].settings.get("model")).removeprefix("hf:"), list(map(_language_model, runs))
    revision = values(one.get("revision") for one in facts)
    # A model from a local folder has no revision.
    known = f"{name} (revision {revision}; " if revision else f"{file_name(name)} ("
    size = values(one.get("parameters") for one in facts)
    yield f"The learner was the pretrained language model {known}{size} parameters)."
    yield (
        "Its weights were not changed. It read each story as text, after up to "
        f"{counted(_setting(runs, 'learner.examples'), 'worked example')}, and its answer was the candidate "
        "with the highest log probability."
    )
    if _online(runs):
        yield from _participants(runs)


def _search(runs: Sequence[Run]) -> Iterator[str]:
    """Describe how the battery chose what to test."""
    if attempts := [one for run in runs for one in run.summary.get("search") or ()]:
        rates = values((one.get("lr") for one in attempts), "and")
        tried = f"It was trained once at each learning rate ({rates}), and the" if rates else "The"
        yield f"{tried} checkpoint with the best validation accuracy was tested."


def _online(runs: Sequence[Run]) -> bool:
    return runs[0].unit == STORY


def _alternatives(
    runs: Sequence[Run], keys: Sequence[str], clause: Callable[[Sequence[Run]], str]
) -> Iterator[str]:
    """Give a sentence for each combination of these settings, saying how many runs had it."""
    for own in split_by(runs, lambda run: [run.config.get(key) or None for key in keys]):
        if words := clause(own):
            share = f"in {len(own)} of the {len(runs)} runs, " * (len(own) < len(runs))
            yield f"{(share + words)[0].upper()}{(share + words)[1:]}."


def _readout(runs: Sequence[Run]) -> str:
    if runs[0].config.get("readout") == "classifier":
        return "a softmax classifier gave the answer"
    if runs[0].config.get("readout") != "cosine":
        return ""
    sentence = "the answer was the word whose vector had the highest cosine with a linear readout"
    if _online(runs) or not (lures := _setting(runs, "lures")):
        return sentence
    return f"{sentence}, among all ordinary words, the story's fillers and up to {lures} distractors"


def _pool(runs: Sequence[Run]) -> str:
    return f"training used {pool} fillers of each type" if (pool := _setting(runs, "pool")) else ""


def _paths(runs: Sequence[Run]) -> str:
    uniform = runs[0].config.get("paths") == "uniform" and not runs[0].config.get("schedule")
    return "each pair of a sequence of events and a task was sampled equally often" * uniform


def _start(runs: Sequence[Run]) -> str:
    if not (init := runs[0].config.get("init")):
        return ""
    retested = any(split.startswith(EARLIER) for split, _ in runs[0].accuracy)
    tests = ", whose test episodes were also used at every evaluation" * retested
    return f"training started from the model of the run {file_name(init)}{tests}"


def _lesions(runs: Sequence[Run]) -> str:
    given = runs[0].config.get("lesions")
    return joined(map(_lesion, given)) if isinstance(given, list) else ""


def _lesion(lesion: Any) -> str:
    if not isinstance(lesion, dict) or "part" not in lesion:
        return f"the lesion {text(lesion)} was applied"
    part, kind = f"the part {text(lesion['part'])}", lesion.get("kind")
    if index := lesion.get("index"):
        part += f" (index {joined(map(text, index))})"
    elif (share := lesion.get("share", 1)) < 1:
        part = f"a random {100 * share:g}% of {part}"
    noise = f"noise with a standard deviation of {text(lesion.get('sd', 1))} was added to {part}"
    done = {"noise": noise, "freeze": f"the weights of {part} were frozen"}.get(
        text(kind), f"{part} was silenced"
    )
    when = lesion.get("when") or ("training" if kind == "freeze" else "test")
    return done + {"test": " at test", "training": " in training"}.get(when, " in training and at test")


def _schedule(runs: Sequence[Run]) -> str:
    schedule = runs[0].config.get("schedule")
    if isinstance(schedule, str):
        known = catalogue()["curricula"].get(schedule)
        return (
            f"the curriculum was {schedule}: {known}"
            if known
            else f"the stories of {file_name(schedule)} were replayed"
        )
    if isinstance(schedule, dict):
        schedule = schedule.get("blocks") or schedule.get("rows")
    if not schedule or not isinstance(schedule, list):
        return ""
    kind = "block" if isinstance(schedule[0], dict) else "listed episode"
    return f"episodes followed a schedule of {counted(values([len(schedule)]), kind)} (see Settings)"


def _optimiser(runs: Sequence[Run]) -> Iterator[str]:
    if not _is_network(runs[0]):
        return
    named = {
        "lr": "learning rate",
        "beta2": "second-moment decay",
        "weight_decay": "decoupled weight decay",
        "clip": "gradient norm clipped at",
        "warmup": "warm-up steps",
        "sqrt_decay": "inverse square root decay of the rate from step",
        "halve_every": "steps between halvings of the rate",
        "label_smoothing": "label smoothing",
    }
    used = [key for key in named if any(run.settings.get(key) for run in runs)]
    details = "; ".join(f"{named[key]} {_setting(runs, key)}" for key in used)
    yield f"The optimiser was Adam{f' ({details})' * bool(details)}."
    yield from _alternatives(runs, ("anneal",), _annealing)


def _annealing(runs: Sequence[Run]) -> str:
    if not (share := runs[0].config.get("anneal")):
        return ""
    return (
        f"the learning rate was annealed linearly to zero over the last {100 * share:g}% of the step budget"
    )


def _participants(runs: Sequence[Run]) -> Iterator[str]:
    yield (
        f"Each run simulated {counted(_setting(runs, 'participants'), 'participant')}, learning one story "
        "at a time and answering each question before its outcome was shown."
    )
    lengths = f"Each participant read {values(run.step for run in runs)} stories"
    # A replayed file says for itself which stories are tests.
    replayed = any(isinstance(one := run.config["schedule"], str) and file_name(one) != one for run in runs)
    tests = "" if replayed else _setting(runs, "test_stories")
    yield (
        lengths
        + f", of which the last {tests} were a test with schemas in random order" * (tests not in ("", "0"))
        + "."
    )
    yield from _alternatives(runs, ("schedule",), _schedule)


def _training(runs: Sequence[Run]) -> Iterator[str]:
    done, planned, batch = (
        values(run.step for run in runs),
        _setting(runs, "steps"),
        _setting(runs, "batch_size"),
    )
    # After `train(resume=True)`, the setting counts only the last call's steps.
    early = any((run.step or 0) < (run.config.get("steps") or 0) for run in runs)
    limit = f" (of at most {planned})" * early
    yield f"Training lasted {done} steps{limit}{f', in batches of {batch} episodes' if batch else ''}."
    yield from _alternatives(runs, ("schedule",), _schedule)
    groups = split_by(runs, _stage_tasks)
    for own in groups:
        names = _stage_tasks(own[0])
        stages = [
            tasks + f" until step {values(run.stages[at][1] for run in own)}" * (at + 1 < len(names))
            for at, tasks in enumerate(names)
            if names[at + 1 : at + 2] != [tasks]
        ]
        who = f"{len(own)} of the {len(runs)} runs" if len(groups) > 1 else "It"
        if stages:
            yield f"{who} trained on {', then on '.join(stages)}."
    if every := _setting(runs, "eval_every"):
        yield f"Accuracy was measured every {every} steps."
    yield from _alternatives(runs, ("keep_best",), _kept_weights)


def _stage_tasks(run: Run) -> list[str]:
    return [
        joined(sorted((task for task in tasks if tasks[task]), key=natural)) for _, _, tasks in run.stages
    ]


def _kept_weights(runs: Sequence[Run]) -> str:
    return "the final test used the weights that were best on validation" * bool(
        runs[0].config.get("keep_best")
    )


def _hardware(run: Run) -> str:
    device, cpu = text(run.summary.get("device")), text((run.record.get("host") or {}).get("cpu"))
    return f"a CPU ({cpu})" if cpu and device.upper() in ("", "CPU") else device
