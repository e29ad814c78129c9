"""Test each training example on a pipeline that has not seen it."""

import asyncio
import random
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from bothost import BotError
from bothost.app import Report, load_model, train
from bothost.project import Project
from bothost.training_data import Example
from bothost.turn import Model
from bothost_workbench.rehearsal import for_rehearsal, rehearsing
from bothost_workbench.testing.nlu import Parsed, understand
from bothost_workbench.testing.parses import full_intent


def cross_validate(project: Project, folds: int, report: Report) -> list[Parsed]:
    if project.source.model:
        raise BotError("Cross-validation trains models of its own. Leave out --model.")
    examples = project.nlu.examples
    fold_of = assign_folds(examples, folds)
    if not fold_of:
        raise BotError("Cross-validation needs an intent with two examples or more. Add some.")
    if untested := sum(example.text not in fold_of for example in examples):
        report(f"Not tested: {untested} that are their intent's only example")
    pipeline_only = replace(
        for_rehearsal(project, "action_servers", "knowledge"),
        blueprint=structs.replace(project.blueprint, policies=[], actions={}),
        stories=[],
        rules=[],
    )
    results: list[Parsed] = []
    used = sorted(set(fold_of.values()))
    with TemporaryDirectory(prefix="bothost-") as scratch:
        for fold in used:
            report(f"Fold {fold + 1} of {len(used)}")
            held_out = [example for example in examples if fold_of.get(example.text) == fold]
            rest = [example for example in examples if fold_of.get(example.text) != fold]
            trainee = replace(
                pipeline_only,
                source=replace(project.source, model=Path(scratch, "model.zip")),
                nlu=structs.replace(project.nlu, examples=rest),
            )
            train(trainee)
            results += asyncio.run(_understand(load_model(trainee), held_out))
    return results


def assign_folds(examples: list[Example], folds: int) -> dict[str, int]:
    """The fold of each text. A label's only text gets none, since it could never be learnt."""
    texts: dict[str, set[str]] = {}
    for example in examples:
        texts.setdefault(full_intent(example.intent, example.response_key), set()).add(example.text)
    shuffler, turns = random.Random(0), cycle(range(folds))
    fold_of: dict[str, int] = {}
    for _, own in sorted(texts.items()):
        if len(own) > 1:
            for text in shuffler.sample(sorted(own), len(own)):
                if text not in fold_of:
                    fold_of[text] = next(turns)
    return fold_of


async def _understand(model: Model, examples: list[Example]) -> list[Parsed]:
    async with rehearsing(model):
        return await understand(model, examples)
