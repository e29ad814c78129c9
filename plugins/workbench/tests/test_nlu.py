import random
from collections import Counter

import pytest
from sklearn import metrics

from bothost.training_data import Example
from bothost_workbench.testing.cross_validation import assign_folds
from bothost_workbench.testing.scores import Choice, classification

EXAMPLES = """nlu:
- intent: greet
  examples: |
    - hello you
    - goodbye then
- intent: inform
  examples: |
    - some [tea](item)
    - [green tea](item)
"""


def keyword_bot(**examples):
    blocks = (f"- {{intent: {name}, examples: {texts}}}\n" for name, texts in examples.items())
    head = f"pipeline: [name: KeywordIntentClassifier]\nintents: {list(examples)}\nnlu:\n"
    return {"bot.yml": head + "".join(blocks)}


def test_intents_and_exact_spans_are_scored_and_mistakes_listed(results):
    nlu = results(EXAMPLES)["nlu"]
    assert not nlu["passed"]
    assert nlu["intents"]["accuracy"] == 0.75
    assert nlu["intents"]["confusion"]["greet"] == {"bye": 1, "greet": 1}
    assert nlu["entities"]["f1"] == 0.5
    assert [(m["where"], m["expected"], m["got"]) for m in nlu["mistakes"]] == [
        ("tests/test_it.yml:5", "greet", "bye"),
        ("tests/test_it.yml:9", 'item="green tea"', 'item="tea"'),
    ]


@pytest.mark.parametrize(("minimum", "passes"), [("0.5", True), ("0.6", False)])
def test_every_score_must_reach_the_minimum(results, minimum, passes):
    assert results(EXAMPLES, "--min-score", minimum)["passed"] is passes


def test_a_fallback_does_not_hide_the_best_intent_or_the_response(results):
    bot = """
pipeline:
- name: DIETClassifier
- name: ResponseSelector
- {name: FallbackClassifier, ambiguity_threshold: 2}
intents: [greet, faq]
responses: {utter_faq/hours: [text: Nine.], utter_faq/price: [text: Ten.]}
nlu:
- {intent: greet, examples: [hello, hi there, good morning]}
- {intent: faq/hours, examples: [when are you open, opening hours]}
- {intent: faq/price, examples: [how much is it, what is the price]}
"""
    tests = "nlu: [{intent: faq/hours, examples: [when do you open, what is your price]}]"
    nlu = results(tests, files={"bot.yml": bot})["nlu"]
    assert (nlu["fallbacks"], nlu["intents"]["accuracy"]) == (2, 1)
    assert nlu["responses"]["confusion"] == {"faq/hours": {"faq/hours": 1, "faq/price": 1}}


def test_cross_validation_tests_on_unseen_examples_and_leaves_no_model(results, tmp_path):
    # Keywords know a text only if it contains one that they were trained on.
    files = keyword_bot(greet=["hi", "hi you"], bye=["ciao", "farewell"], lone=["only"])
    found = results(None, "--cross-validate", "2", files=files)
    assert found["passed"]
    assert found["cross_validation"]["examples"] == 4
    assert {m["text"] for m in found["cross_validation"]["mistakes"]} == {"hi", "ciao", "farewell"}
    assert not (tmp_path / "shop/.bothost/model.zip").exists()
    assert not results(None, "--cross-validate", "2", "--min-score", "0.3", files=files)["passed"]


@pytest.mark.parametrize("seed", range(10))
def test_folds_are_stratified_and_do_not_depend_on_order(seed):
    chance = random.Random(seed)
    folds = chance.randint(2, 6)
    sizes = {intent: chance.randint(2, 30) for intent in "abcde"}
    examples = [Example(f"{name}{n}", name) for name, size in sizes.items() for n in range(size)]
    fold_of = assign_folds(examples, folds)
    assert fold_of == assign_folds(chance.sample(examples, len(examples)), folds)
    for intent in ["", *sizes]:
        counts = Counter(fold for text, fold in fold_of.items() if text.startswith(intent))
        assert max(counts.values()) - min(counts[fold] for fold in range(folds)) <= 1


@pytest.mark.parametrize("seed", range(5))
def test_scores_agree_with_scikit_learn(seed):
    chance = random.Random(seed)
    expected, got = chance.choices("abcd", k=60), chance.choices("bcde", k=60)
    scores = classification([Choice(*pair, 1.0) for pair in zip(expected, got, strict=True)])
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(expected, got))
    for average, ours in [("macro", scores.macro_f1), ("weighted", scores.weighted_f1)]:
        theirs = metrics.f1_score(expected, got, labels=list("abcd"), average=average)
        assert ours == pytest.approx(theirs)
    assert scores.right_by_confidence[-1] + scores.wrong_by_confidence[-1] == 60
