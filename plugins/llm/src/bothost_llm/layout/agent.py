"""An agent: COTA's `agent.yml`, or the same keys under `agent` in `bot.yml`."""

from functools import cached_property

from bothost import BotError
from bothost.documents import DocumentError, Section, locate
from bothost.parts import Spec
from bothost.project import Layout
from bothost_llm.layout.executers import read_executer
from bothost_llm.layout.policies import read_knowledge, read_policies
from bothost_llm.layout.shapes import AgentKeys, DialogueKeys, SystemKeys, read_keys, section_at
from bothost_llm.layout.task import allow_long_turns
from bothost_llm.names import SELECTOR_POLICY, SHELL_CHANNEL, USER


class AgentLayout(Layout):
    sections = frozenset({"agent"})
    after = frozenset({"rasa", "llms", "model_groups", "flows"})

    def recognises(self) -> bool:
        path = self.project.source.path
        return (path.is_dir() or path.stem == "agent") and self.project.find("agent") is not None

    @cached_property
    def _agent(self) -> Section:
        project = self.project
        if not (self.recognises() and (path := project.find("agent"))):
            is_switch = isinstance(project.bot_file.get("agent"), bool)
            return Section() if is_switch else section_at(project.bot_file, "agent")
        if "agent" in project.bot_file:
            message = "The agent is also in agent.yml. Keep one of them."
            raise DocumentError(locate(project.bot_file, "agent"), message)
        return project.read(path)

    def read_connections(self) -> None:
        actions = section_at(self._agent, "actions")
        for name in actions:
            with self.project.problems.collecting(locate(actions, name)):
                read_executer(self.project, str(name), section_at(actions, name))

    def complete(self) -> None:
        """Last, so that the agent can describe actions that other layouts have read."""
        if not self._is_wanted():
            return
        from bothost_llm.layout.actions import ActionReader

        project, agent, problems = self.project, self._agent, self.project.problems
        if not project.connections.services.get("models"):
            if problems.of("error"):  # such as an endpoints.yml that cannot be read
                return
            raise BotError("An agent needs a model. Add one under 'llms', in endpoints.yml.")
        read_keys(AgentKeys, agent, None, problems)
        system = read_keys(SystemKeys, section_at(agent, "system"), None, problems)
        dialogue = read_keys(DialogueKeys, section_at(agent, "dialogue"), None, problems)
        project.blueprint.name = system.name or project.blueprint.name
        reader = ActionReader(project, system, dialogue)
        reader.read(section_at(agent, "actions"))
        reader.selector["knowledge"] = read_knowledge(project, agent)
        self._add_policies(reader.selector, reader.outputs, dialogue)

        tracker = project.blueprint.tracker = project.blueprint.tracker or Spec("dialogue")
        # Each step may bring a trigger or a form's return with it; a cut-off turn would be silent.
        usual = {"max_actions": 3 * dialogue.max_steps + 4}
        usual |= {"session_expiration_time": 0} if self.recognises() else {}
        tracker.settings = {**usual, **tracker.settings}

    def _is_wanted(self) -> bool:
        """A bot that has a chat model hands it what the bot does not understand."""
        project = self.project
        if self.recognises() or any(p.type == SELECTOR_POLICY for p in project.blueprint.policies):
            return True
        if "agent" in project.bot_file:
            return project.bot_file["agent"] is not False
        services = project.connections.services
        if project.format == "workflow" or services.get("agents"):
            return False
        if any(policy.type == "FlowPolicy" for policy in project.blueprint.policies):
            return False  # there the model gives commands, and the flows decide
        # A bot of documents alone should answer from them, or not at all.
        described = sum(bool(spec.description) for spec in project.blueprint.actions.values())
        if services.get("knowledge") and described <= len(services["knowledge"]):
            return False
        # A Rasa project's model groups have their own jobs.
        return any(spec.type != "group" for spec in project.chat_models())

    def _add_policies(
        self, selector: Section, outputs: dict[str, list[str]], dialogue: DialogueKeys
    ) -> None:
        policies = self.project.blueprint.policies
        for listed in [spec for spec in policies if spec.type == SELECTOR_POLICY]:
            selector.update(listed.settings)
            policies.remove(listed)
        policies[:0] = [Spec("ConfirmationPolicy"), Spec("FollowThroughPolicy")]
        if dialogue.use_proxy_user:
            policies.insert(0, Spec("OpeningPolicy", {"action": USER, "channel": SHELL_CHANNEL}))
            allow_long_turns(self.project)
        policies += read_policies(self.project, self._agent, outputs)
        where = locate(self._agent, "actions", "Selector")
        policies.append(Spec(SELECTOR_POLICY, selector, where))
