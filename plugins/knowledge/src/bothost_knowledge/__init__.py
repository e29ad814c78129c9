"""Cited answers from documents."""

from pathlib import Path

from bothost import Offers, hookimpl, hookspec


class _Hooks:
    @hookspec
    def register_readers(self) -> Offers:  # type: ignore[empty-body]
        """Offer `bothost.services.retrieval.Reader` functions by lower-case suffix, as `.pdf`."""


@hookimpl
def register_hookspecs() -> object:
    return _Hooks


@hookimpl
def register_readers() -> Offers:
    readers = {
        "plain": [".txt"],
        "markdown": [".md", ".markdown", ".mdx"],
        "html": [".html", ".htm", ".xhtml"],
        "rst": [".rst"],
        "document": [".docx", ".docm", ".doc", ".odt", ".rtf", ".epub"],
        "slides": [".pptx", ".ppsx", ".odp"],
        "workbook": [".xlsx", ".xlsm", ".xls", ".ods"],
        "email": [".eml"],
        "json": [".json"],
        "json_lines": [".jsonl"],
        "pdf": [".pdf"],
        "csv": [".csv", ".tsv"],
    }
    return {s: f"bothost_knowledge.readers.formats:{n}" for n in readers for s in readers[n]}


@hookimpl
def register_layouts() -> Offers:
    return {"knowledge": "bothost_knowledge.layout:KnowledgeLayout"}


@hookimpl
def register_knowledge() -> Offers:
    return {"documents": "bothost_knowledge.base:Documents"}


@hookimpl
def register_policies() -> Offers:
    return {
        "KnowledgePolicy": "bothost_knowledge.answers.policy:KnowledgePolicy",
        "WeakIntentPolicy": "bothost_knowledge.answers.weak_intents:WeakIntentPolicy",
    }


@hookimpl
def register_actions() -> Offers:
    return {
        "knowledge_answer": "bothost_knowledge.answers.action:Answer",
        "knowledge_search": "bothost_knowledge.answers.search:Search",
    }


@hookimpl
def register_apis() -> Offers:
    return {"knowledge": "bothost_knowledge.api:KnowledgeApi"}


@hookimpl
def register_commands() -> Offers:
    return {"knowledge": "bothost_knowledge.cli:knowledge"}


@hookimpl
def register_templates() -> Offers:
    return {"docs-qa": Path(__file__).with_name("templates") / "docs-qa"}
