"""The unseen-filler paper's claims. A claim has no verdict until all its cells are measured."""

from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from analysis.claims import Claim, graded

MODELS = ("entnet", "wmemnn", "ut")
BABI = tuple(f"qa{number}" for number in (1, 2, 3, 6, 7, 8, 9, 10, 11, 12, 13, 14, 20))
KINSHIP = ("k2", "k3", "k4")

Column = tuple[str, str, str]
"""A model, an encoding and a split."""
SEEN = [(model, "learned", "seen") for model in MODELS]
UNSEEN = [(model, "learned", "unseen") for model in MODELS]
SER = [(model, "ser", "unseen") for model in MODELS]


def _gaps(table: pd.DataFrame, more: Sequence[Column], less: Sequence[Column]) -> pd.Series:
    """For each model, the mean over tasks of one column minus another."""
    return pd.Series((table[list(more)].to_numpy() - table[list(less)].to_numpy()).mean(0), MODELS)


def _lead(values: pd.Series, model: str) -> float:
    return values[model] - values.drop(model).max()


def _by_family(table: pd.DataFrame, more: Sequence[Column], less: Sequence[Column]) -> float:
    kin = table.index.isin(KINSHIP)
    if kin.all() or not kin.any():
        return float("nan")
    return _gaps(table[kin], more, less).mean() - _gaps(table[~kin], more, less).mean()


def accuracy_claims(accuracy: pd.DataFrame) -> Iterator[Claim]:
    """`accuracy` has a row for each task and a `Column` for each measured condition."""

    def claim(
        name: str,
        paper: str,
        measure: str,
        tasks: Sequence[str],
        columns: Sequence[Column],
        estimate: Callable[[pd.DataFrame], float],
        bounds: tuple[float, float],
    ) -> Claim:
        rule = f"holds from {bounds[0]:g}, partly from {bounds[1]:g}"
        table = accuracy.reindex(index=tasks, columns=pd.MultiIndex.from_tuples(columns)).dropna()
        value = float(estimate(table)) if len(table) else float("nan")
        if len(table) == len(tasks):
            return Claim(name, paper, measure, rule, graded(value, *bounds), value, seeds="1 a cell")
        so_far = "" if pd.isna(value) else f" On {', '.join(table.index)} alone, {measure}: {value:.2f}."
        return Claim(
            name, paper, measure, rule, detail=f"{len(table)} of {len(tasks)} tasks measured.{so_far}"
        )

    yield claim(
        *("drop", "All three models drop on unseen names", "smallest mean drop", BABI, SEEN + UNSEEN),
        estimate=lambda t: _gaps(t, SEEN, UNSEEN).min(),
        bounds=(0.1, 0.02),
    )
    yield claim(
        *("order", "EntNet drops most and UT least", "the smaller of the two margins", BABI, SEEN + UNSEEN),
        estimate=lambda t: min(_lead(_gaps(t, SEEN, UNSEEN), "entnet"), _lead(_gaps(t, UNSEEN, SEEN), "ut")),
        bounds=(0.01, 0),
    )
    given = [("ut", "glove", "unseen"), ("ut", "bert", "unseen")]
    yield claim(
        *("pretrained", "GloVe and BERT do not help", "learned minus the better", BABI, [UNSEEN[2], *given]),
        estimate=lambda t: t[UNSEEN[2]].mean() - t[given].mean().max(),
        bounds=(-0.02, -0.05),
    )
    yield claim(
        *("ser", "SER helps all three models", "smallest mean gain", BABI, SER + UNSEEN),
        estimate=lambda t: _gaps(t, SER, UNSEEN).min(),
        bounds=(0.02, 0),
    )
    yield claim(
        *("ser_entnet", "EntNet gains most from SER", "its gain minus the next", BABI, SER + UNSEEN),
        estimate=lambda t: _lead(_gaps(t, SER, UNSEEN), "entnet"),
        bounds=(0.01, 0),
    )
    yield claim(
        *("ser_ut", "With SER, UT is best", "its mean minus the next", BABI, SER),
        estimate=lambda t: _lead(t[SER].mean().set_axis(MODELS), "ut"),
        bounds=(0.01, 0),
    )
    yield claim(
        *("ser_hard", "SER does not mend tasks 2 and 3", "smallest error with SER", ("qa2", "qa3"), SER),
        estimate=lambda t: 1 - t.to_numpy().max(),
        bounds=(0.2, 0.05),
    )
    yield claim(
        *("kinship_drop", "CLUTRR drops more than bAbI", "difference in mean drop"),
        *(BABI + KINSHIP, SEEN + UNSEEN),
        estimate=lambda t: _by_family(t, SEEN, UNSEEN),
        bounds=(0.02, 0),
    )
    yield claim(
        *("kinship_gain", "CLUTRR gains more from SER than bAbI", "difference in mean gain"),
        *(BABI + KINSHIP, SER + UNSEEN),
        estimate=lambda t: _by_family(t, SER, UNSEEN),
        bounds=(0.02, 0),
    )
    yield claim(
        *("length", "Accuracy falls with k", "share of steps in k that lose accuracy", KINSHIP, SEEN + SER),
        estimate=lambda t: (t.diff().iloc[1:] < 0).to_numpy().mean(),
        bounds=(0.9, 0.6),
    )
    yield claim(
        *("task_20", "Task 20 needs no names", "UT's name-blind score", ("qa20",), [("ut", "blind", "seen")]),
        estimate=lambda t: t.to_numpy().min(),
        bounds=(0.95, 0.9),
    )


def attention_claims(table: pd.DataFrame) -> Iterator[Claim]:
    """A pattern's strength is the share of attention on the queried name, above that of even attention."""
    values = table.set_index(["measure", "model", "condition"])["value"].groupby(level=[0, 1, 2]).mean()

    def kept(model: str, condition: str) -> float:
        def strength(where: str) -> float:
            share, even = (values.get((name, model, where), float("nan")) for name in ("share", "even share"))
            return share - even

        return strength(condition) / strength("seen names") if strength("seen names") > 0 else float("nan")

    lost = pd.Series({model: 1 - kept(model, "unseen names") for model in MODELS})
    back = pd.Series({model: kept(model, "unseen names, after SER") for model in ("entnet", "ut")})
    for name, paper, measure, found in (
        ("attention", "The attention patterns vanish for unseen names", "least share of strength lost", lost),
        ("attention_ser", "They return with SER, in UT and EntNet", "least share of strength regained", back),
    ):
        value = float(found.min(skipna=False))
        detail = ", ".join(f"{model} {share:.2f}" for model, share in found.dropna().items())
        rule = "holds from 0.5, partly from 0.25; on task 1"
        yield Claim(
            name, paper, measure, rule, graded(value, 0.5, 0.25), value, seeds="1 a cell", detail=detail
        )
