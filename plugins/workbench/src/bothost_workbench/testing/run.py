"""Train a bot if need be, and run its tests."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

from bothost import BotError
from bothost.app import Report, blueprint_of, ready_model
from bothost.project import Project
from bothost.turn import Model
from bothost_workbench.rehearsal import for_rehearsal, rehearsing
from bothost_workbench.results import Results, Suite
from bothost_workbench.testing.conversations import run_conversations
from bothost_workbench.testing.cross_validation import cross_validate
from bothost_workbench.testing.discovery import Tests, find_documents, read_tests
from bothost_workbench.testing.e2e_run import run_case
from bothost_workbench.testing.nlu import evaluate, understand
from bothost_workbench.testing.stories import run_stories
from bothost_workbench.testing.stubs import Stubber


@dataclass(frozen=True)
class Options:
    paths: tuple[Path, ...] = ()
    dialogue_only: bool = False
    nlu_only: bool = False
    folds: int | None = None
    min_score: float | None = None
    real_actions: bool = False


def run_tests(project: Project, options: Options, report: Report = lambda line: None) -> Results:
    """Mistakes in the bot or in its tests raise `BotError`, and so does having no tests."""
    project.problems.downgrade_connection_errors()
    project.problems.raise_errors()
    blueprint = blueprint_of(project)
    results = Results(blueprint.name)
    if options.folds:
        parsed = cross_validate(project, options.folds, report)
        results.cross_validation = evaluate(parsed, options.min_score or 0.0)
    else:
        tests = read_tests(find_documents(project, options.paths), blueprint, project)
        project.problems.raise_errors()
        if options.dialogue_only:
            tests = Tests(tests.stories, [], [], [])
        if options.nlu_only:
            tests = replace(tests, stories=[], scripts=[], e2e=[])
        is_real = options.real_actions or any(script.has_real_actions for script in tests.scripts)
        is_real |= any(not case.stubs for case in tests.e2e)
        rehearsed = for_rehearsal(project) if is_real else for_rehearsal(project, "action_servers")
        if tests.stories or tests.scripts or tests.e2e or tests.examples:
            asyncio.run(_run(ready_model(rehearsed, report), tests, options, results))
    if not (results.evaluations or any(suite.total for suite in results.suites.values())):
        raise BotError(_nothing_found(project, options))
    results.passed = all(not suite.failed for suite in results.suites.values()) and all(
        evaluation.passed for evaluation in results.evaluations.values()
    )
    return results


async def _run(model: Model, tests: Tests, options: Options, results: Results) -> None:
    async with rehearsing(model) as bot:
        if tests.stories:
            results.stories = await run_stories(bot, tests.stories, not options.dialogue_only)
        if tests.scripts:
            results.conversations = await run_conversations(
                bot, tests.scripts, options.real_actions
            )
        if tests.e2e:
            stubber = Stubber(model)
            results.e2e = Suite.of([await run_case(bot, case, stubber) for case in tests.e2e])
        if tests.examples:
            min_score = 1.0 if options.min_score is None else options.min_score
            results.nlu = evaluate(await understand(model, tests.examples), min_score)


def _nothing_found(project: Project, options: Options) -> str:
    searched = ", ".join(map(str, options.paths)) or f"{project.root / 'tests'} or any test_*.yml"
    if options.dialogue_only:
        return f"There are no test stories in {searched}. Add a file with 'stories:'."
    return (
        f"There are no tests in {searched}. Add a file with 'conversations:', 'stories:' or "
        "'nlu:', or test the training examples with --cross-validate 5."
    )
