"""FastGPT workflows: an export as a whole bot, or as one action of any bot."""

from bothost import Offer, Offers, hookimpl, hookspec

_NODES = {
    "basic:start": "workflowStart questionInput",
    "basic:history": "historyNode",
    "basic:answer": "answerNode",
    "basic:edit_text": "textEditor",
    "basic:update_variables": "variableUpdate",
    "basic:feedback": "customFeedback",
    "basic:hand_off": "handoff",
    "conditions:if_else": "ifElseNode",
    "chat:chat": "chatNode",
    "text_tasks:classify": "classifyQuestion",
    "text_tasks:extract": "contentExtract",
    "text_tasks:rewrite": "cfr",
    "search:search": "datasetSearchNode",
    "search:concatenate": "datasetConcatNode",
    "http:request": "httpRequest468",
    "http:old_request": "httpRequest",
    "http:laf": "lafModule",
    "code:run_code": "code",
    "files:read_files": "readFiles",
    "interactive:select": "userSelect",
    "interactive:form": "formInput",
    "loops:loop": "loop",
    "loops:parallel": "parallelRun",
    "loops:repeat": "loopRun",
    "loops:begin": "loopStart loopRunStart",
    "loops:mark": "loopEnd loopRunBreak stopTool",
    "tools:call_tools": "tools",
    "tools:parameters": "toolParams",
    "children:plugin_input": "pluginInput",
    "children:plugin_output": "pluginOutput",
    "children:call_child": "pluginModule appModule app tool toolSet",
    "built_in:edit_text": "tool:textEditor",
    "built_in:get_time": "tool:getTime",
    "built_in:delay": "tool:delay",
    "built_in:true_or_false": "tool:TFSwitch tool:tfSwitch",
    "built_in:fetch_url": "tool:fetchUrl",
    "built_in:feishu": "tool:feishu",
    "documents:convert": "tool:markdownTransform",
    "database:query": "tool:databaseConnection",
}


class _Hooks:
    @hookspec
    def register_workflow_nodes(self) -> Offers:  # type: ignore[empty-body]
        """Offer `async def handler(call)` functions, by node type or as `tool:<plugin id>`."""

    @hookspec
    def register_workflow_surroundings(self) -> Offers:  # type: ignore[empty-body]
        """Offer the service that connects a workflow to what its export only names."""


@hookimpl
def register_hookspecs() -> object:
    return _Hooks


@hookimpl
def register_workflow_nodes() -> Offers:
    return {
        name: f"bothost_workflow.nodes.{handler}"
        for handler, names in _NODES.items()
        for name in names.split()
    }


@hookimpl
def register_workflow_surroundings() -> Offers:
    return {"workflow": "bothost_workflow.surroundings:Surroundings"}


@hookimpl
def register_layouts() -> Offers:
    return {"workflow": "bothost_workflow.layout:WorkflowLayout"}


@hookimpl
def register_actions() -> Offers:
    return {"workflow": "bothost_workflow.action:WorkflowAction"}


@hookimpl
def register_policies() -> Offers:
    return {
        "WorkflowPolicy": "bothost_workflow.policy:AlwaysRun",
        "AfterWorkflowPolicy": "bothost_workflow.policy:ListenAfter",
    }


@hookimpl
def register_channels() -> Offers:
    return {"fastgpt": Offer("bothost_workflow.api.channel:FastGptChannel", default=True)}


@hookimpl
def register_apis() -> Offers:
    return {"workflow": "bothost_workflow.api.debug:DebugApi"}
