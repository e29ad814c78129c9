"""Names that the API shares with the workflows, which it should not have to import."""

RESULT = "workflow.result"
"""The event that keeps an answer's `responseData`."""
FILES_FOLDER = "workflow-files"
FILES_ROUTE = "/api/v1/files"
