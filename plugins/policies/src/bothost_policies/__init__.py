"""Policies that choose the next action from rules, from stories, or by asking an LLM."""

from bothost import Offers, hookimpl
from bothost_policies import agent


@hookimpl
def register_policies() -> Offers:
    return {
        "RulePolicy": "bothost_policies.rules:RulePolicy",
        "MemoizationPolicy": "bothost_policies.memoization:MemoizationPolicy",
        "AugmentedMemoizationPolicy": "bothost_policies.memoization:AugmentedMemoizationPolicy",
        "TEDPolicy": "bothost_policies.learned.policy:LearnedPolicy",
        "UnexpecTEDIntentPolicy": "bothost_policies.learned.policy:UnexpectedIntentPolicy",
        **agent.OFFERS,
    }
