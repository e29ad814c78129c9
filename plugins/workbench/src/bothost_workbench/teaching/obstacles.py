"""Find the line of the bot's files that keeps a correction from being learnt."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from itertools import count

from bothost import Policy, Proposal, Tier
from bothost.documents import Where, locate
from bothost.errors import Refusal
from bothost.graph.nodes import Component
from bothost.jsonio import JsonObject
from bothost.project import Project
from bothost.training_data import Decision, Example
from bothost.turn import Model
from bothost_core_dst.names import NLU_FALLBACK
from bothost_workbench.teaching.labels import Label, text_key
from bothost_workbench.teaching.taught_file import TaughtFile
from bothost_workbench.testing.parses import entity_label, full_intent, intent_like


def check_example(label: Label, project: Project, model: Model, taught: TaughtFile) -> None:
    """Before training, which may take long."""
    for example in project.nlu.examples:
        if text_key(example.text) != text_key(label.text) or taught.holds(example.where):
            continue
        if (intent := _intent_of(example)) != label.intent:
            raise _obstacle(example.where, f"'{example.text}' is an example of {intent}. Move it.")
        if _marked(example.text, example.entities) != _marked(label.text, label.entities):
            raise _obstacle(example.where, f"'{example.text}' has other entities. Mark them there.")
    if label.entities and not _entity_learners(model):
        pipeline = project.blueprint.pipeline
        switches = (locate(spec.settings, "entity_recognition") for spec in pipeline)
        where = next(filter(None, [*switches, *(spec.where for spec in pipeline)]), None)
        advice = "Add CRFEntityExtractor, or set 'entity_recognition: true'."
        raise _obstacle(where, f"Nothing in the pipeline learns entities. {advice}")


async def check_understood(label: Label, project: Project, model: Model) -> None:
    """After training."""
    parsed = await model.parse(label.text)
    if (got := intent_like(label.intent, parsed)) != label.intent:
        still = f"'{label.text}' would still be understood as {got or 'nothing'}"
        rivals = {e.text: e for e in project.nlu.examples if got in (e.intent, _intent_of(e))}
        if nearest := get_close_matches(label.text, rivals, 1, 0):
            raise _obstacle(rivals[nearest[0]].where, f"{still}, like '{nearest[0]}'.")
        deciders = [part.name for part in model.parts_of(Component) if "intent" in part.gives]
        where = _place_of(deciders[::-1] if got == NLU_FALLBACK else deciders, project)
        raise _obstacle(where, f"{still}. Write several such examples into the bot's data.")
    if missed := _marked(label.text, label.entities) - _marked(label.text, parsed["entities"]):
        name, words = min(missed)
        where = _place_of(_entity_learners(model), project)
        raise _obstacle(where, f"The pipeline would still not find the {name} '{words}'.")


def check_stories_are_read(project: Project, model: Model) -> None:
    if not _story_policies(model):
        where = _place_of([policy.name for policy in model.parts_of(Policy)], project)
        raise _obstacle(where, "No policy learns from stories. Add MemoizationPolicy.")


def contradicted_stories(
    names: Collection[str], project: Project, model: Model, taught: TaughtFile
) -> set[str]:
    """The taught stories that the named ones contradict. One of the bot's own is an obstacle."""
    limits = [getattr(policy.settings, "max_history", None) for policy in _story_policies(model)]
    history = max(filter(None, limits)) if all(limits) else None
    decisions = model.tracker.story_graph(project.stories, project.rules).stories
    new = [d for d in decisions if d.source in names and taught.holds(d.where)]
    contradicted: set[str] = set()
    for ours, others in _at_same_point(new, decisions, history):
        contradicted.update(
            d.source for d in others if d.action != ours.action and taught.holds(d.where)
        )
        own = [other for other in others if not taught.holds(other.where)]
        # Where the bot's own stories disagree among themselves, the new one changes nothing.
        if own and all(other.action != ours.action for other in own):
            choice = f"{own[0].action} in place of {ours.action}"
            raise _obstacle(own[0].where, f"The story '{own[0].source}' has {choice}. Change it.")
    return contradicted.difference(names)


def overruled(wanted: str, chosen: Proposal, policy: str | None, project: Project) -> Refusal:
    """After training, for a correction that the bot does not follow."""
    quoted = (s.where for s in [*project.rules, *project.stories] if f"'{s.name}'" in chosen.reason)
    where = next(quoted, None) or _place_of([policy or ""], project)
    where = where or project.blueprint.actions[chosen.action].where
    reason = f"{policy}: {chosen.reason}" if policy else chosen.reason
    return _obstacle(where, f"The bot would still choose {chosen.action} over {wanted} ({reason})")


def _obstacle(where: Where | None, message: str) -> Refusal:
    return Refusal(f"{where}: {message}" if where else message)


def _place_of(names: list[str], project: Project) -> Where | None:
    """That of the first of these parts that the bot's files name. A trained part has none."""
    specs = [*project.blueprint.pipeline, *project.blueprint.policies]
    return next((s.where for name in names for s in specs if s.type == name and s.where), None)


def _intent_of(example: Example) -> str:
    return full_intent(example.intent, example.response_key)


def _marked(text: str, entities: list[JsonObject]) -> set[tuple[str, str]]:
    return {(entity_label(e), text_key(text[e.get("start") : e.get("end")])) for e in entities}


def _entity_learners(model: Model) -> list[str]:
    return [
        part.name
        for part in model.parts_of(Component)
        if "entities" in part.gives
        and "nlu" in part.needs
        and getattr(part.settings, "entity_recognition", True)
        and part.name != "EntitySynonymMapper"
    ]


def _story_policies(model: Model) -> list[Policy]:
    return [p for p in model.parts_of(Policy) if "stories" in p.needs and p.tier is not Tier.RULE]


def _at_same_point(
    new: list[Decision], decisions: list[Decision], history: int | None
) -> Iterator[tuple[Decision, list[Decision]]]:
    """Each new decision but the opening one, with those that policies cannot tell from it."""
    alike = defaultdict(list)
    for decision in decisions:
        alike[decision.situation].append(decision)
    for ours in (decision for decision in new if decision.parents):
        others = alike[ours.situation]
        yield ours, [other for other in others if _have_same_past(ours, other, decisions, history)]


def _have_same_past(
    ours: Decision, other: Decision, decisions: list[Decision], history: int | None
) -> bool:
    """`ours` is from a story without branches. Policies look back `history` steps."""
    others = [other]
    for depth in count(1):
        if not others or not ours.parents or depth == history:
            break
        ours = decisions[ours.parents[0]]
        earlier = {parent for decision in others for parent in decision.parents}
        others = [decisions[n] for n in earlier if decisions[n].situation == ours.situation]
    return bool(others)
