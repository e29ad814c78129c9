"""The little that the API shares with workflows. Bots that have none import it too."""

from bothost.errors import Refusal
from bothost.jsonio import JsonObject
from bothost.parts import Blueprint, Spec

RESULT = "workflow.result"
"""The event that keeps an answer's `responseData`."""
FILES_ROUTE = "/api/v1/files"


def workflows_in(blueprint: Blueprint) -> dict[str, Spec]:
    return {name: spec for name, spec in blueprint.actions.items() if spec.type == "workflow"}


def error_body(refusal: Refusal) -> JsonObject:
    about = {"code": refusal.status, "statusText": type(refusal).__name__}
    return {**about, "message": str(refusal), "data": None}
