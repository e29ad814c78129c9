"""The names that have a meaning of their own in flows."""

POLICY = "FlowPolicy"
END = "END"

RESUME = "action_resume_flow"
"""Every flow's frame has this name, since this action makes the flow ask again."""
CANCEL = "action_cancel_flow"
CORRECT = "action_correct_flow_slot"

FREE_REPLY = "utter_free_chitchat_response"
LLM_GENERATORS = tuple(
    f"{kind}LLMCommandGenerator"
    for kind in ("", "SingleStep", "MultiStep", "Compact", "SearchReady")
)

ROUTE_SLOT = "route_session_to_calm"

STARTED, COMPLETED, CANCELLED = "flows.started", "flows.completed", "flows.cancelled"
INTERRUPTED, RESUMED = "flows.interrupted", "flows.resumed"
"""Events, each with a `flow` and its `step`."""
OPEN = "flows.open"
"""A lasting note of the flows whose slots are still to be reset."""

PATTERNS = tuple(
    f"pattern_{name}"
    for name in (
        *("completed", "continue_interrupted", "correction", "cancel_flow", "clarification"),
        *("skip_question", "chitchat", "search", "cannot_handle", "human_handoff"),
        *("internal_error", "session_start", "restart", "repeat_bot_messages", "validate_slot"),
        *("code_change", "handle_digressions", "customer_satisfaction"),
    )
)
"""Only these are patterns. A project may give its own flows the prefix too."""
