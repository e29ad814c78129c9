"""The layout itself: the order in which a project is read, and what every bot gets."""

from collections import defaultdict

from bothost.documents import Section, keep_text, locate
from bothost.domain import Entity, Intent, Slot
from bothost.parts import Spec
from bothost.project import Layout, Project
from bothost_core_dst import names, register_actions
from bothost_core_dst.layout import connections
from bothost_core_dst.layout.actions import described, read_action
from bothost_core_dst.layout.config import CONFIG_KEYS, read_config
from bothost_core_dst.layout.definitions import Definitions
from bothost_core_dst.layout.domain import (
    expand_form,
    read_entity,
    read_form,
    read_intent,
    read_tracker,
)
from bothost_core_dst.layout.files import DATA_KEYS, DOMAIN_KEYS, FLOWS, YAML, Files, find_domain
from bothost_core_dst.layout.json_nlu import read_json_nlu
from bothost_core_dst.layout.missing_files import report_missing_files
from bothost_core_dst.layout.nlu import NluReader
from bothost_core_dst.layout.references import References
from bothost_core_dst.layout.reminder_intents import reminder_intents
from bothost_core_dst.layout.responses import read_response
from bothost_core_dst.layout.shapes import MIGRATE, Entry, as_list
from bothost_core_dst.layout.slots import expand_slot, implied_mappings, read_slot
from bothost_core_dst.layout.stories import StoryReader

KNOWLEDGE_BASE_ACTION = "action_query_knowledge_base"
KNOWLEDGE_BASE_SLOTS = (
    "knowledge_base_listed_objects",
    "knowledge_base_last_object",
    "knowledge_base_last_object_type",
)


class RasaLayout(Layout):
    """A Rasa 3 project, a `bot.yml` with the same keys, or both in one folder."""

    sections = frozenset(
        {"version", "channels", "tracker", "max_actions", connections.RASA_X}
        | {*CONFIG_KEYS, *DOMAIN_KEYS, *DATA_KEYS}
    )
    endpoint_sections = frozenset(connections.ENDPOINT_KEYS)

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        # Channels may stand at the top of `bot.yml`, and plugins decide what their names are.
        self.sections |= set(project.registry.names("channels"))  # type: ignore[misc]
        self._defined: dict[str, list[Entry]] = {}
        self._files = Files(project)

    def recognises(self) -> bool:
        project, source = self.project, self.project.source
        if source.path.is_file() and source.path.suffix.lower() not in YAML:
            return False
        return bool(source.data or project.find("config", source.config) or find_domain(project))

    def read_connections(self) -> None:
        project, problems = self.project, self.project.problems
        for read in (
            connections.read_channels,
            connections.read_store,
            connections.read_action_server,
        ):
            with problems.about_connections(), problems.collecting(None):
                read(project)

    def read(self) -> None:
        project, files = self.project, self._files
        if not (self.recognises() or project.bot_file):
            return
        if project.source.path.is_dir():
            files.gather()
        elif project.source.path.suffix.lower() in YAML:
            files.gather()
            project.blueprint.name = project.root.name
        project.config = files.config
        project.documents += {**files.domain, **files.data}.values()
        definitions = Definitions(files.domain.values(), project.bot_file, project.problems)
        self._require_flows_plugin()
        self._read_vocabulary(definitions)
        self._read_examples(files)
        self._read_forms(definitions)
        self._read_slots(definitions)
        self._read_responses(definitions, files)
        self._read_listed_actions(definitions)
        self._read_stories([*files.data.values(), project.bot_file], definitions)
        read_config(project, files.config, self.recognises())
        if (tracker := read_tracker(definitions)).settings or tracker.where:
            project.blueprint.tracker = tracker

    def complete(self) -> None:
        blueprint = self.project.blueprint
        domain = blueprint.domain
        reminded = reminder_intents(self.project) if domain.intents else set()
        for name in reminded.intersection(domain.intents).difference(names.BUILT_IN_INTENTS):
            domain.intents[name].is_internal = True
        for name in names.BUILT_IN_INTENTS:
            domain.intents.setdefault(name, Intent())
        text_slots = [names.REQUESTED_SLOT] if domain.forms else []
        text_slots += KNOWLEDGE_BASE_SLOTS if KNOWLEDGE_BASE_ACTION in blueprint.actions else ()
        for name in text_slots:
            domain.slots.setdefault(name, Slot("text"))
        domain.slots.setdefault(names.SESSION_METADATA_SLOT, Slot("any"))
        for name in names.BUILT_IN_ACTIONS:
            blueprint.actions.setdefault(name, Spec(name))
        blueprint.tracker = blueprint.tracker or Spec(names.DEFAULT_TRACKER)

    def check(self) -> None:
        errors = self.project.problems.of("error")
        lost_bot_file = not self.project.bot_file and any(e.where[:5] == "bot.y" for e in errors)
        if self.recognises() and not self.project.find("bot"):
            report_missing_files(self.project, self._files)
        # With a file of definitions unread, every use of them would be reported too.
        if not (lost_bot_file or self._files.lost_definitions):
            References(self.project, self._defined).check()

    def _require_flows_plugin(self) -> None:
        project = self.project
        for document in project.documents if FLOWS not in project.registry.names("layouts") else ():
            if FLOWS in document:
                advice = project.registry.advice("layouts", FLOWS, "Install bothost-flows.")
                project.problems.error(locate(document, FLOWS), f"No plugin runs flows. {advice}")

    def _read_vocabulary(self, definitions: Definitions) -> None:
        domain, problems = self.project.blueprint.domain, self.project.problems
        self._defined["intents"] = definitions.of("intents")
        for entry in self._defined["intents"]:
            domain.intents[entry.name] = read_intent(entry, problems)
        for entry in definitions.of("entities"):
            domain.entities[entry.name] = read_entity(entry, problems)

    def _read_examples(self, files: Files) -> None:
        project, domain = self.project, self.project.blueprint.domain
        reader = NluReader(project.problems, project.nlu)
        for document in files.data.values():
            reader.read(document)
        for document in files.json_nlu.values():
            read_json_nlu(document, reader, project.problems)
        # Examples declare their own names, unless a Rasa domain is there to do it.
        first_declaring = len(project.nlu.examples) if files.domain else 0
        reader.read(project.bot_file)
        for example in project.nlu.examples[first_declaring:]:
            domain.intents.setdefault(example.intent, Intent())
            for found in example.entities:
                entity = domain.entities.setdefault(found["entity"], Entity())
                for key, labels in [("role", entity.roles), ("group", entity.groups)]:
                    if key in found and found[key] not in labels:
                        labels.append(found[key])

    def _read_responses(self, definitions: Definitions, files: Files) -> None:
        project, blueprint = self.project, self.project.blueprint
        # As in Rasa, the last data file outranks the others, and they outrank the domain.
        in_data = [document for path, document in files.data.items() if path not in files.domain]
        found = definitions.in_files("responses", [*reversed(in_data), *definitions.domain])
        found |= definitions.in_files("responses", [project.bot_file])
        self._defined["responses"] = list(found.values())
        for name, entry in found.items():
            variations = read_response(entry, blueprint.domain.slots, project.problems)
            blueprint.domain.responses[name] = variations
            blueprint.actions.setdefault(name, Spec("response", where=entry.where))
        for example in project.nlu.examples:
            if example.response_key:
                blueprint.domain.intents.setdefault(example.intent, Intent())
                blueprint.actions[f"utter_{example.intent}"] = Spec("retrieval", {}, example.where)

    def _read_forms(self, definitions: Definitions) -> None:
        blueprint = self.project.blueprint
        self._defined["forms"] = definitions.of("forms", expand_form)
        for entry in self._defined["forms"]:
            blueprint.domain.forms[entry.name], settings = read_form(entry, self.project.problems)
            blueprint.actions[entry.name] = described("form", settings, entry.where)

    def _read_slots(self, definitions: Definitions) -> None:
        domain, problems = self.project.blueprint.domain, self.project.problems
        in_bot_file = definitions.in_files("slots", [self.project.bot_file])
        has_flows = any(FLOWS in d for d in [*self.project.documents, self.project.bot_file])
        asking_forms = defaultdict(list)
        for form_name, form in domain.forms.items():
            for name in form.required_slots:
                asking_forms[name].append(form_name)
        self._defined["slots"] = definitions.of("slots", expand_slot)
        for entry in self._defined["slots"]:
            slot = domain.slots[entry.name] = read_slot(entry, problems)
            if slot.claim or (isinstance(entry.body, dict) and "mappings" in entry.body):
                continue
            if entry.name in in_bot_file:
                is_entity = entry.name in domain.entities
                slot.mappings = implied_mappings(entry.name, is_entity, asking_forms[entry.name])
            elif not has_flows:
                message = f"The slot '{entry.name}' has no 'mappings', as in Rasa 2. Add them."
                problems.error(entry.where, f"{message} {MIGRATE}")

    def _read_listed_actions(self, definitions: Definitions) -> None:
        project, actions = self.project, self.project.blueprint.actions
        offered = set(project.registry.names("actions")) - set(register_actions())
        for entry in definitions.of("actions"):
            actions[entry.name] = read_action(
                entry, actions.get(entry.name), offered, project.problems
            )

    def _read_stories(self, documents: list[Section], definitions: Definitions) -> None:
        project = self.project
        reader = StoryReader(project.blueprint.domain, project.problems)
        for document in documents:
            project.stories += reader.stories(document)
            project.rules += reader.rules(document)
        for document in [*definitions.domain, project.bot_file]:
            keep_text(document, "e2e_actions")
            reader.bot_texts |= dict.fromkeys(map(str, as_list(document.get("e2e_actions"))))
        for text, where in reader.bot_texts.items():
            project.blueprint.actions.setdefault(text, Spec("text", where=where))
