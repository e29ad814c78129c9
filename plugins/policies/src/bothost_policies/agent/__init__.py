"""The policies of an LLM agent. A layout configures them; they reach models through the host."""

OFFERS = {
    "trigger": "bothost_policies.agent.trigger:TriggerPolicy",
    "match": "bothost_policies.agent.match:MatchPolicy",
    "llm": "bothost_policies.agent.advice:AdvicePolicy",
    "LLMSelector": "bothost_policies.agent.selector:Selector",
    "ConfirmationPolicy": "bothost_policies.agent.steps:ConfirmationPolicy",
    "FollowThroughPolicy": "bothost_policies.agent.steps:FollowThroughPolicy",
}
