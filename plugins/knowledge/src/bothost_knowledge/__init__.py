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
        "text:read_plain": [".txt"],
        "markdown:read_markdown": [".md", ".markdown", ".mdx"],
        "html:read_html": [".html", ".htm", ".xhtml"],
        "rst:read_rst": [".rst"],
        "office:read_document": [".docx", ".doc", ".odt", ".rtf", ".epub"],
        "office:read_slides": [".pptx", ".odp"],
        "office:read_workbook": [".xlsx", ".xlsm", ".xls", ".ods"],
        "mail:read_email": [".eml"],
        "json:read_json": [".json"],
        "json:read_json_lines": [".jsonl"],
        "pdf:read_pdf": [".pdf"],
        "tables:read_csv": [".csv", ".tsv"],
    }
    return {s: f"bothost_knowledge.readers.{name}" for name in readers for s in readers[name]}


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
