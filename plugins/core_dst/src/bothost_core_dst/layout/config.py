"""`config.yml`: the language, the pipeline and the policies."""

import re

from bothost.documents import Section, as_written, locate
from bothost.parts import Spec
from bothost.project import Project
from bothost_core_dst.layout.shapes import items, merged, warn_of_unknown_keys

CONFIG_KEYS = (
    "recipe",
    "assistant_id",
    "language",
    "pipeline",
    "policies",
    "importers",
    "imports",
    "additional_languages",
)


def read_config(project: Project, config_file: Section, is_rasa_project: bool) -> None:
    """A key of `bot.yml` replaces that of `config.yml`. Training data must be read first."""
    blueprint, bot_file = project.blueprint, project.bot_file
    config = merged(config_file, bot_file.without())
    if (recipe := config.get("recipe")) not in (None, "default.v1"):
        message = f"bothost cannot run the recipe '{recipe}'. Use default.v1, with a 'pipeline'."
        project.problems.error(locate(config, "recipe"), message)
        return
    warn_of_unknown_keys(config_file, ["version", "model_groups", *CONFIG_KEYS], project.problems)
    if (name := _text(project, config, "assistant_id")) not in ("", "placeholder_default"):
        blueprint.name = name
    language = _text(project, config, "language") or blueprint.language
    blueprint.language = language[:2].lower() + language[2:]
    if not re.fullmatch(r"[a-zA-Z]{2,3}([-_]\w+)*", language):
        message = f"'{language}' is no language code. Write one such as en, de or pt-BR."
        project.problems.warning(locate(config, "language"), message)
    blueprint.has_non_english_examples = _has_non_english_examples(project)

    pipeline = _parts(project, config, "pipeline", "components")
    if config.get("pipeline") is None and project.nlu.examples:
        pipeline = _default_pipeline()
    policies = _parts(project, config, "policies", "policies")
    if config.get("policies") is None and (is_rasa_project or project.rules or project.stories):
        policies = _default_policies(project)
    blueprint.pipeline[:0] = [Spec("RegexMessageHandler"), *pipeline]
    blueprint.policies[:0] = policies


def _has_non_english_examples(project: Project) -> bool:
    """Whether a tenth of them have letters that English lacks, and not just a "café" or two."""
    texts = [example.text for example in project.nlu.examples]
    count = sum(any(c.isalpha() and not c.isascii() for c in t) for t in texts if not t.isascii())
    return count >= max(20, len(texts) / 10)


def _text(project: Project, config: Section, key: str) -> str:
    if isinstance(value := as_written(config, key), str):
        return value
    if value is not None:
        project.problems.error(locate(config, key), f"'{key}' should be one word.")
    return ""


def _parts(project: Project, config: Section, key: str, kind: str) -> list[Spec]:
    specs = []
    for item, where in items(config, key, project.problems):
        settings = item if isinstance(item, dict) else {"name": item}
        if not isinstance(name := settings.get("name"), str):
            project.problems.error(where, f"An item of '{key}' should start with '- name: '.")
            continue
        offered = project.registry.names(kind)
        if name.startswith("rasa.") and name.rpartition(".")[2] in offered:
            name = name.rpartition(".")[2]
        if kind == "policies" and "." in name and name not in offered:
            advice = "Offer it from a plugin, as docs/porting.md shows, or remove it."
            message = f"'{name}' is a class written for Rasa, which bothost cannot run. {advice}"
            project.problems.error(where, " ".join([message, *project.registry.failures()]))
        elif name != "RegexMessageHandler":
            specs.append(Spec(name, merged(settings, without=["name"]), where))
    return specs


def _default_pipeline() -> list[Spec]:
    return [
        Spec("WhitespaceTokenizer"),
        Spec("RegexFeaturizer"),
        Spec("LexicalSyntacticFeaturizer"),
        Spec("CountVectorsFeaturizer"),
        Spec("CountVectorsFeaturizer", {"analyzer": "char_wb", "min_ngram": 1, "max_ngram": 4}),
        Spec("DIETClassifier"),
        Spec("EntitySynonymMapper"),
        Spec("ResponseSelector"),
        Spec("FallbackClassifier", {"threshold": 0.3, "ambiguity_threshold": 0.1}),
    ]


def _default_policies(project: Project) -> list[Spec]:
    """Those that are installed. One that the bot's data needs is asked for in any case."""
    needed = {"MemoizationPolicy": project.stories, "RulePolicy": project.rules}
    offered = project.registry.names("policies")
    defaults = [
        Spec("MemoizationPolicy"),
        Spec("RulePolicy"),
        Spec("UnexpecTEDIntentPolicy"),
        Spec("TEDPolicy", {"max_history": 5}),
    ]
    return [spec for spec in defaults if spec.type in offered or needed.get(spec.type)]
