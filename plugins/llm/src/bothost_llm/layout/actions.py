"""Turn an agent's `actions` into the bot's, or add to those that the bot already has."""

import re
from typing import Any

from bothost import BotError
from bothost.documents import DocumentError, Section, Where, as_written, locate
from bothost.domain import Form, Slot
from bothost.hints import did_you_mean
from bothost.language import Language, messages_to_match
from bothost.parts import Spec
from bothost.project import Project
from bothost.prompts import Prompt
from bothost_core_dst.names import REQUESTED_SLOT, questions
from bothost_llm.layout.executers import executer_key, outputs_of
from bothost_llm.layout.shapes import (
    ActionKeys,
    DialogueKeys,
    SlotKeys,
    SystemKeys,
    placed,
    read_keys,
    section_at,
)
from bothost_llm.names import (
    ASK_CONFIRMATION,
    FALLBACK_RESPONSE,
    GIVE_UP,
    RAG,
    REPLY,
    SELECTOR,
    USER,
)

_STATE_KEEPER = "You keep track of the values in a form. You answer in JSON."
_BUILT_IN = {name.casefold(): name for name in (USER, REPLY, SELECTOR, RAG)}
_DESCRIPTIONS = {
    USER: "A message from the user. Never choose it.",
    REPLY: "Reply to the user.",
    RAG: "Answer the user from reference texts.",
}


class ActionReader:
    def __init__(self, project: Project, system: SystemKeys, dialogue: DialogueKeys) -> None:
        self._project, self._dialogue, self._persona = project, dialogue, system.description
        self._actions, self._domain = project.blueprint.actions, project.blueprint.domain
        blueprint = project.blueprint
        if blueprint.language == "en" and "language" not in project.bot_file:
            blueprint.messages = messages_to_match(self._persona) | blueprint.messages
        self._message = Language(blueprint.language, blueprint.messages).message
        self._inherited_slots = set(self._domain.slots)
        self.outputs: dict[str, list[str]] = {}
        self.selector = placed(
            Section(),
            persona=self._persona,
            bot_name=system.name,
            max_tokens=dialogue.max_tokens,
            max_steps=dialogue.max_steps,
            forms={},
            confirm={},
            prompted=[],
        )
        """The selector's settings."""

    def read(self, entries: Section) -> None:
        spellings = {_BUILT_IN.get(key.casefold(), key): key for key in entries}
        for name in dict.fromkeys([USER, REPLY, *spellings]):
            key = spellings.get(name)
            with self._project.problems.collecting(locate(entries, key)):
                self._read_action(name, section_at(entries, key), locate(entries, key))
        message = self._message
        self._actions[GIVE_UP] = Spec("llm_fallback")
        self._actions[ASK_CONFIRMATION] = Spec(
            "llm_confirmation", {"yes": message("confirm_yes"), "no": message("confirm_no")}
        )
        self._domain.responses.setdefault(FALLBACK_RESPONSE, [{"text": message("cannot_answer")}])
        self._actions.setdefault(FALLBACK_RESPONSE, Spec("response"))

    def _read_action(self, name: str, entry: Section, where: Where | None) -> None:
        keys = read_keys(ActionKeys, entry, where, self._project.problems)
        known = self._actions.get(name)
        description = keys.description.strip() or _DESCRIPTIONS.get(name, "")
        is_form = executer_key(entry) or keys.slots or keys.fill_slots or keys.type == "form"
        if name == SELECTOR:
            self.selector.update(placed(entry, prompt=self._template(entry, keys), llm=keys.llm))
            self.selector.places = entry.places
            return
        if is_form:
            self._read_form(name, entry, keys, where)
        elif known is None:
            if not (keys.prompt or name in _DESCRIPTIONS):
                hint = did_you_mean(name, self._actions, "Give it a 'prompt' or an 'executer'.")
                message = f"'{name}' is new, so it is a reply written by the model. {hint}"
                self._project.problems.warning(where, message)
            self._read_speaker(name, entry, keys, where)
        elif keys.prompt or keys.llm:
            raise BotError(f"'{name}' is already an action. Give it only a description or confirm.")
        spec = self._actions[name]
        spec.description = description or spec.description or ("" if known else name)
        if keys.confirm and not executer_key(entry):
            self.selector["confirm"][name] = self._question(name, keys, [])

    def _read_speaker(self, name: str, entry: Section, keys: SlotKeys, where: Where | None) -> None:
        if name == USER:
            rounds = self._dialogue.max_proxy_step
            self._add(name, "llm_user", entry, keys, where, max_rounds=rounds)
            return
        if name == RAG and keys.llm is None:
            keys.llm = self._actions[REPLY].settings.get("llm")
        self._add(name, "llm_reply", entry, keys, where, system=self._persona)
        if name == REPLY and (keys.prompt or keys.llm):
            self.selector["drafts_replies"] = False

    def _read_form(self, name: str, entry: Section, keys: ActionKeys, where: Where | None) -> None:
        known, slots = self._actions.get(name), section_at(entry, "slots")
        if known and known.type != "form":
            raise BotError(f"'{name}' is already an action, and not a form. Choose another name.")
        names = self._domain.forms[name].required_slots if known else list(slots)
        then = None
        if executer_key(entry):
            then = f"action_execute_{name}" if names else name
            confirm = self._question(name, keys, names) if keys.confirm else None
            settings = {"form": name, "slots": names, "confirm": confirm}
            self._actions[then] = Spec("llm_execute", settings, where)
            self.outputs[name] = outputs_of(entry)
        if not names:
            if then is None:
                raise BotError(
                    f"The form '{name}' has nothing to do. Add 'slots' or an 'executer'."
                )
            return

        for stray in [key for key in slots if key not in names]:
            message = f"The form '{name}' has no slot '{stray}'. {did_you_mean(stray, names)}"
            raise DocumentError(locate(slots, stray), message)
        self._domain.forms.setdefault(name, Form(names))
        self._domain.slots.setdefault(REQUESTED_SLOT, Slot("text"))
        self.selector["forms"][name] = {slot: self._read_slot(name, slot, slots) for slot in names}
        own = [slot for slot in names if slot not in self._inherited_slots]
        self._add(name, "llm_form", entry, keys, where, system=_STATE_KEEPER, own_slots=own)
        spec = self._actions[name]
        spec.settings.update(known.settings if known else {})
        spec.settings.update(placed(entry, then=then, validate=keys.checks))
        spec.description = known.description if known else ""

    def _read_slot(self, form: str, name: str, slots: Section) -> str:
        """Define the slot and its question where the bot lacks them, and describe it."""
        where = locate(slots, name)
        if isinstance(description := as_written(slots, name), str):
            entry = placed(Section(), description=description)
        else:
            entry = section_at(slots, name)
        keys = read_keys(SlotKeys, entry, where, self._project.problems)
        slot = self._domain.slots.setdefault(name, Slot())
        asks = questions(form, name)
        asked = [self._domain.responses[ask] for ask in asks if self._domain.responses.get(ask)]
        about = keys.description or (str(asked[0][0].get("text") or name) if asked else name)
        if keys.prompt or not any(ask in self._actions for ask in asks):
            more = {"system": self._persona, "form": form, "slot": name, "about": about}
            self._add(asks[0], "llm_question", entry, keys, where, **more)
        kinds = {"bool": "true or false", "float": "a number", "list": "a list"}
        kind = " or ".join(map(str, slot.values)) or kinds.get(slot.type)
        return f"{about} ({kind})" if kind else about

    def _add(
        self, name: str, kind: str, entry: Section, keys: SlotKeys, where: Where | None, **more: Any
    ) -> None:
        prompt, tokens = self._template(entry, keys), self._dialogue.max_tokens
        settings = placed(entry, prompt=prompt, llm=keys.llm, max_tokens=tokens, **more)
        self._actions[name] = Spec(kind, settings, where)
        if prompt:
            self.selector["prompted"].append(name)

    def _template(self, entry: Section, keys: SlotKeys) -> str | None:
        return as_template(keys.prompt, locate(entry, "prompt"), self._project) or None

    def _question(self, name: str, keys: ActionKeys, slots: list[str]) -> str:
        if isinstance(keys.confirm, str):
            return keys.confirm
        what = keys.description.strip().replace("{", "{{").replace("}", "}}") or name
        return "\n".join([self._message("confirm"), what, *(f"{s}: {{{s}}}" for s in slots)])


def as_template(text: str | None, where: Where | None, project: Project) -> str:
    """In COTA's own files, whatever is not `{{name}}` may be plain text with stray braces."""
    text = text or ""
    try:
        Prompt(text)
    except BotError as error:
        if where and where.file.startswith("bot."):
            raise DocumentError(where, str(error)) from None
        project.problems.note(where, f"{error}. So all but {{{{name}}}} is taken as plain text.")
        return re.sub(r"\{\{\w+\}\}|(\{)", lambda m: "{{'{'}}" if m[1] else m[0], text)
    return text
