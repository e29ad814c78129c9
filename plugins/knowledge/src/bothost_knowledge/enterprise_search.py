"""Read Rasa's `EnterpriseSearchPolicy` as a knowledge base, and the settings of its answers."""

from typing import Any

from bothost.documents import Section, Where, locate
from bothost.parts import LenientSettings
from bothost.project import Project
from bothost.prompts import read_template

POLICY = "EnterpriseSearchPolicy"
BASE = "docs"


class _Store(LenientSettings):
    type: str = "faiss"
    source: str = "docs"


class _Keys(LenientSettings):
    vector_store: _Store = _Store.model_construct()
    llm: Any = None
    use_generative_llm: bool = True
    citation_enabled: bool = False
    prompt_template: str | None = None
    prompt: str | None = None
    timezone: str | None = None
    check_relevancy: bool = True
    max_messages_in_query: Any = None


def find_policy(project: Project) -> tuple[Section, Where | None] | None:
    """From the files, since a base is a connection, and is needed with `--model` too."""
    policies = project.bot_file.get("policies") or project.config_preview.get("policies")
    for index, item in enumerate(policies if isinstance(policies, list) else ()):
        if is_policy(item.get("name") if isinstance(item, Section) else item):
            return item if isinstance(item, Section) else Section(), locate(policies, index)
    return None


def is_policy(name: object) -> bool:
    return str(name).rpartition(".")[2] == POLICY


def read_base(project: Project, policy: Section, where: Where | None) -> Section | None:
    if not (keys := project.problems.parse(_Keys, policy, where)):
        return None
    if keys.vector_store.type != "faiss":
        project.problems.warning(
            where,
            f"The vector store '{keys.vector_store.type}' is not supported, so searches find "
            "nothing. Name its documents under 'knowledge' in bot.yml.",
        )
        return None
    models = project.connections.services.get("models", {}).values()
    is_local = all(spec.type != "openai-embeddings" for spec in models)  # training calls nothing
    base = Section()
    base.update(sources=[keys.vector_store.source], index_in_training=is_local)
    return base


def answer_settings(project: Project, policy: Any, where: Where | None) -> dict[str, Any]:
    """`policy` is from the blueprint, where `llm` has become a model's name."""
    keys = project.problems.parse(_Keys, policy, where) or _Keys()
    if not keys.check_relevancy:
        message = "'check_relevancy' is always on: an answer that no passage holds is not sent."
        project.problems.warning(locate(policy, "check_relevancy") or where, message)
    if keys.max_messages_in_query is not None:
        message = "'max_messages_in_query' has no effect: a follow-up question is completed first."
        project.problems.warning(locate(policy, "max_messages_in_query") or where, message)
    file = keys.prompt_template or keys.prompt
    return {
        "llm": keys.use_generative_llm and (keys.llm or True),
        "timezone": keys.timezone,
        "citations": keys.citation_enabled,
        "template": read_template(project.root, file) if file else None,
    }
