"""The binder on unseen names, with its ablations."""

from pathlib import Path

from experiments.studies.binder.claims import claims
from experiments.studies.binder.figures import figures
from experiments.studies.binder.page import INTRODUCTION, sections
from experiments.studies.shortcuts import measure_shortcuts
from experiments.studies.study import Study

study = Study(
    Path(__file__).with_name("sweep.yaml"),
    "The binder on names it has never met",
    INTRODUCTION,
    claims,
    measure_shortcuts,
    figures,
    sections,
)
