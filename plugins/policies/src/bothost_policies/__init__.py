"""Policies that choose the next action from rules and stories."""

from bothost import Offers, hookimpl


@hookimpl
def register_policies() -> Offers:
    return {
        "RulePolicy": "bothost_policies.rules:RulePolicy",
        "MemoizationPolicy": "bothost_policies.memoization:MemoizationPolicy",
        "AugmentedMemoizationPolicy": "bothost_policies.memoization:AugmentedMemoizationPolicy",
        "TEDPolicy": "bothost_policies.learned.policy:LearnedPolicy",
        "UnexpecTEDIntentPolicy": "bothost_policies.learned.policy:UnexpectedIntentPolicy",
    }
