"""Flows: tasks that ask, branch and repair themselves, in Rasa's CALM format."""

from bothost import Offers, hookimpl
from bothost_flows.names import LLM_GENERATORS, POLICY


@hookimpl
def register_layouts() -> Offers:
    return {
        "flows": "bothost_flows.layout:FlowsLayout",
        "flow_llm": "bothost_flows.llm.layout:LlmLayout",
    }


@hookimpl
def register_policies() -> Offers:
    return {POLICY: "bothost_flows.policy:FlowPolicy"}


@hookimpl
def register_components() -> Offers:
    return {
        "NLUCommandAdapter": "bothost_flows.nlu:NluCommandAdapter",
        "IntentBasedRouter": "bothost_flows.nlu:IntentBasedRouter",
        "FlowMatcher": "bothost_flows.matcher:FlowMatcher",
        "AnswerReader": "bothost_flows.answers:AnswerReader",
        **dict.fromkeys(LLM_GENERATORS, "bothost_flows.llm.generator:LlmCommandGenerator"),
    }


@hookimpl
def register_actions() -> Offers:
    return {
        "flow_default": "bothost_flows.actions:DefaultAction",
        "flow_free_reply": "bothost_flows.llm.chitchat:FreeReply",
        "IntentlessPolicy": "bothost_flows.llm.chitchat:PickedReply",
    }
