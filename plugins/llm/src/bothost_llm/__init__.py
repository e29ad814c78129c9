"""Chat models, the policies and actions of an LLM agent, and COTA's agents and tasks."""

from pathlib import Path

from bothost import Offers, hookimpl, hookspec


class _Hooks:
    @hookspec
    def register_executers(self) -> Offers:  # type: ignore[empty-body]
        """Offer `bothost_llm.executers.Executer` classes, which do the work of an agent's form."""

    @hookspec
    def register_agents(self) -> Offers:  # type: ignore[empty-body]
        """Offer `bothost_llm.tasks.Member` classes, which take part in a task."""

    @hookspec
    def register_nlg(self) -> Offers:  # type: ignore[empty-body]
        """Offer `bothost.services.nlg.Nlg` classes, which reword the bot's responses."""

    @hookspec
    def register_tool_clients(self) -> Offers:  # type: ignore[empty-body]
        """Offer `bothost.services.tools.Connect` functions, by protocol."""


@hookimpl
def register_hookspecs() -> object:
    return _Hooks


@hookimpl
def register_models() -> Offers:
    return {
        "openai": "bothost_llm.models.chat:OpenAiChat",
        "openai-rag": "bothost_llm.models.variants:RetrievingChat",
        "custom": "bothost_llm.models.variants:CustomChat",
        "group": "bothost_llm.models.group:ModelGroup",
        "openai-embeddings": "bothost_llm.models.embeddings:OpenAiEmbedder",
    }


@hookimpl
def register_nlg() -> Offers:
    return {"rephrase": "bothost_llm.rephraser:Rephraser"}


@hookimpl
def register_layouts() -> Offers:
    return {
        "llms": "bothost_llm.layout.models:ModelsLayout",
        "model_groups": "bothost_llm.layout.model_groups:ModelGroupsLayout",
        "agent": "bothost_llm.layout.agent:AgentLayout",
        "task": "bothost_llm.layout.task:TaskLayout",
    }


@hookimpl
def register_actions() -> Offers:
    return {
        "llm_reply": "bothost_llm.actions.replies:Reply",
        "llm_question": "bothost_llm.actions.replies:Question",
        "llm_fallback": "bothost_llm.actions.replies:GiveUp",
        "llm_confirmation": "bothost_llm.actions.replies:AskConfirmation",
        "llm_form": "bothost_llm.actions.forms:LlmForm",
        "llm_execute": "bothost_llm.actions.execution:Execute",
        "llm_user": "bothost_llm.actions.proxy:ProxyUser",
        "llm_task": "bothost_llm.tasks:RunTask",
    }


@hookimpl
def register_policies() -> Offers:
    return {
        "trigger": "bothost_llm.policies.trigger:TriggerPolicy",
        "match": "bothost_llm.policies.match:MatchPolicy",
        "llm": "bothost_llm.policies.advice:AdvicePolicy",
        "LLMSelector": "bothost_llm.policies.selector:Selector",
        "ConfirmationPolicy": "bothost_llm.policies.confirmation:ConfirmationPolicy",
        "FollowThroughPolicy": "bothost_llm.policies.follow_through:FollowThroughPolicy",
        "OpeningPolicy": "bothost_llm.policies.opening:OpeningPolicy",
    }


@hookimpl
def register_executers() -> Offers:
    return {
        "http": "bothost_llm.executers.http:HttpExecuter",
        "python": "bothost_llm.executers.processes:PythonExecuter",
        "script": "bothost_llm.executers.processes:ScriptExecuter",
        "plugin": "bothost_llm.executers.plugin:PluginExecuter",
        "mcp": "bothost_llm.executers.mcp:McpExecuter",
        "mock": "bothost_llm.executers.mock:MockExecuter",
    }


@hookimpl
def register_tool_clients() -> Offers:
    return {"mcp": "bothost_llm.mcp_client:connect"}


@hookimpl
def register_agents() -> Offers:
    return {"folder": "bothost_llm.tasks:Member"}


@hookimpl
def register_commands() -> Offers:
    return {"simulate": "bothost_llm.simulate:simulate"}


@hookimpl
def register_templates() -> Offers:
    return {"agent": Path(__file__).with_name("templates") / "agent"}
