"""Score the understanding of labelled examples."""

from collections.abc import Iterable

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost.training_data import Example
from bothost.turn import Model
from bothost_core_dst.names import NLU_FALLBACK
from bothost_workbench.results import Evaluation, Mistake, place, spell
from bothost_workbench.testing.parses import (
    best_guess,
    entity_label,
    full_intent,
    parse_all,
    selected_response,
)
from bothost_workbench.testing.scores import Choice, Span, classification, extraction

_PRETRAINED_EXTRACTORS = ("Duckling", "Spacy")

Parsed = tuple[Example, JsonObject]


async def understand(model: Model, examples: list[Example]) -> list[Parsed]:
    results: list[Parsed] = []
    parses = await parse_all(model, [example.text for example in examples])
    for example, parsed in zip(examples, parses, strict=True):
        if isinstance(parsed, BaseException):
            cause = parsed.__cause__ or parsed
            raise BotError(f"{example.where}: {parsed} failed here: {cause!r}") from parsed
        results.append((example, parsed))
    return results


def evaluate(results: list[Parsed], min_score: float) -> Evaluation:
    intents = [(example, _intent(example, parsed)) for example, parsed in results]
    responses = [(e, _response(e, parsed)) for e, parsed in results if e.response_key]
    mistakes = [*_wrong("intent", intents), *_wrong("response", responses)]

    annotated = {entity["entity"] for example, _ in results for entity in example.entities}
    all_expected: set[Span] = set()
    all_got: set[Span] = set()
    for number, (example, parsed) in enumerate(results if annotated else ()):
        expected = _spans(example.entities)
        got = _spans(e for e in parsed["entities"] if e["entity"] in annotated or _is_learned(e))
        all_expected.update((label, (number, *span)) for *span, label in expected)
        all_got.update((label, (number, *span)) for *span, label in got)
        if expected != got:
            sides = _spell_spans(example.text, expected), _spell_spans(example.text, got)
            mistakes.append(_mistake(example, "entities", *sides))

    evaluation = Evaluation(
        passed=False,
        min_score=min_score,
        examples=len(results),
        fallbacks=sum(parsed["intent"].get("name") == NLU_FALLBACK for _, parsed in results),
        intents=classification([choice for _, choice in intents]),
        responses=classification([choice for _, choice in responses]) if responses else None,
        entities=extraction(all_expected, all_got) if annotated else None,
        mistakes=mistakes,
    )
    evaluation.passed = min(evaluation.scores.values()) >= min_score
    return evaluation


def _intent(example: Example, parsed: JsonObject) -> Choice:
    intent = parsed["intent"] if example.intent == NLU_FALLBACK else best_guess(parsed)
    return Choice(example.intent, intent.get("name") or "(none)", intent.get("confidence") or 0.0)


def _response(example: Example, parsed: JsonObject) -> Choice:
    selected = selected_response(parsed, example.intent)
    got = selected.get("intent_response_key") or "(none)"
    expected = full_intent(example.intent, example.response_key)
    return Choice(expected, got, selected.get("confidence") or 0.0)


def _mistake(
    example: Example, what: str, expected: str, got: str, confidence: float | None = None
) -> Mistake:
    intent, where = full_intent(example.intent, example.response_key), place(example.where)
    return Mistake(
        what, expected, got, where, text=example.text, intent=intent, confidence=confidence
    )


def _wrong(what: str, choices: list[tuple[Example, Choice]]) -> list[Mistake]:
    """The most confident first, for they do the most harm."""
    return [
        _mistake(example, what, expected, got, confidence)
        for example, (expected, got, confidence) in sorted(choices, key=lambda c: -c[1].confidence)
        if expected != got
    ]


def _is_learned(entity: JsonObject) -> bool:
    return not str(entity.get("extractor")).startswith(_PRETRAINED_EXTRACTORS)


def _spans(entities: Iterable[JsonObject]) -> set[tuple[int, int, str]]:
    return {
        (entity.get("start") or 0, entity.get("end") or 0, entity_label(entity))
        for entity in entities
    }


def _spell_spans(text: str, spans: set[tuple[int, int, str]]) -> str:
    spelt = (f"{label}={spell(text[start:end])}" for start, end, label in sorted(spans))
    return ", ".join(spelt) or "none"
