"""Choose among the responses of retrieval intents."""

from bothost import Message
from bothost.graph.nodes import Files, TrainingData
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject, dumps, loads
from bothost.training_data import NluData
from bothost_nlu.intents.learner import Learner, LearnerSettings

INTENTS = "retrieval_intents.json"


class SelectorSettings(LearnerSettings):
    retrieval_intent: str | None = None


class ResponseSelector(Learner):
    """Every message gets a choice, since any story may go on to a retrieval action.

    Only one that has a retrieval intent is worth the encoder's time and the room for a ranking.
    """

    settings: SelectorSettings

    def check(self, data: TrainingData) -> None:
        wanted, known = self.settings.retrieval_intent, _retrieval_intents(data.nlu)
        if wanted and wanted not in known:
            hint = did_you_mean(wanted, known, f"Name their intents '{wanted}/<topic>'.")
            message = f"{self.name}: the retrieval intent '{wanted}' has no examples. {hint}"
            self.context.problems.warning(self.where, message)

    def train(self, data: TrainingData) -> Files:
        known, wanted = _retrieval_intents(data.nlu), self.settings.retrieval_intent
        labelled = [
            (message, f"{example.intent}/{example.response_key}")
            for message in (data.messages() if known else ())
            if (example := message.example) and example.response_key
            if not wanted or example.intent == wanted
        ]
        return {INTENTS: dumps(known), **self.learn(labelled)}

    def load(self, files: Files) -> None:
        super().load(files)
        self._all: list[str] = loads(files[INTENTS])
        self._own = [name for name in self._all if self.settings.retrieval_intent in (None, name)]

    def process(self, messages: list[Message]) -> None:
        predictions = self.predict(messages)
        self.refine(
            [
                (message, prediction)
                for message, prediction in predictions
                if self._intent_of(message)
            ]
        )
        for message, prediction in predictions:
            if intent := self._intent_of(message):
                # The answer must belong to the intent that the dialogue goes by.
                ranked = [
                    pair for pair in prediction.ranking(None) if pair[0].startswith(f"{intent}/")
                ]
                choice = self._in_full(ranked[: self.settings.ranking_length or None])
            else:
                choice = {"response": _response(*prediction.ranking(1)[0]), "ranking": []}
            selectors = message.output.setdefault("response_selector", {})
            selectors["all_retrieval_intents"] = list(self._all)
            selectors[self.settings.retrieval_intent or "default"] = choice

    def _intent_of(self, message: Message) -> str | None:
        """The message's intent, or the one that a fallback replaced, if this selector serves it."""
        name: str | None = message.intent["name"]
        if name == "nlu_fallback" and (others := message.output["intent_ranking"][1:]):
            name = others[0]["name"]
        return name if name in self._own else None

    def _in_full(self, ranked: list[tuple[str, float]]) -> JsonObject:
        response = _response(*ranked[0])
        response["responses"] = self.context.domain.responses.get(response["utter_action"], [])
        ranking = [{"confidence": share, "intent_response_key": key} for key, share in ranked]
        return {"response": response, "ranking": ranking}


def _response(key: str, confidence: float) -> JsonObject:
    return {"confidence": confidence, "intent_response_key": key, "utter_action": f"utter_{key}"}


def _retrieval_intents(nlu: NluData) -> list[str]:
    return sorted({example.intent for example in nlu.examples if example.response_key})
