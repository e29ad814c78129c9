"""Markdown and MDX, by way of HTML. The tags of site generators are left out."""

import html
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise, takewhile
from typing import Any

import regex
import yaml
from bs4 import BeautifulSoup
from lxml.html.defs import tags as html_tags  # type: ignore[import-untyped]
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from bothost.services.retrieval import Block
from bothost_knowledge.readers.html import html_blocks, title_block
from bothost_knowledge.readers.text import decode, is_wrapped, space_between

_FRONT_MATTER = regex.compile(
    r"""\A\s*(?:---[ \t]*\n(?P<fields>(?:(?:\#.*|[ \t]*)\n)*+["']?[\w -]+["']?:(?s:.*?))
    ^(?:---|\.\.\.)|\+\+\+[ \t]*\n(?P<fields>(?s:.*?))^\+\+\+)[ \t]*$""",
    regex.MULTILINE | regex.VERBOSE,
)
_FIELD = regex.compile(r"(?m)^([\w-]+)[ \t]*[:=][ \t]*(.+)")
_MARKUP = regex.compile(
    r"""
    (?(DEFINE)
        (?P<string>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`)
        (?P<braces>\{(?:[^{}"'`]++|(?&string)|["'`]|(?&braces))*+\})
    )
    (?P<code>(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n(?s:.*?)(?:^[ \t>]*(?P=fence)|\Z)
        | (?P<ticks>`++)[^\n]*?(?P=ticks) | \\[<{`])
    | \{%-?\s*raw\s*-?%\} (?P<code>(?s:.*?)) \{%-?\s*endraw\s*-?%\}
    | \{(?:/\*|:)?[ ]?\#(?P<anchor>[^\s{}\#*]+)(?:[ ][^{}\n\#]*)?\}
    | <!--(?s:.*?)(?:-->|\Z) | \{/\*(?s:.*?)\*/\} | \{\#\s(?s:.*?)\#\} | (?<!\S)%%(?s:.*?)%%
    | \{[%{]<?-?\s*comment\b(?s:.*?)(?:end|/)comment\s*-?>?[%}]\}
    | ^import\s(?:[\w\s{},*]{1,500}\sfrom\s)?(?&string);?[ \t]*$
    | ^export\s(?:const|let|default|function)\b(?:(?&braces)|.|\n(?!\n))*+
    | \{\{[<%]\s*(?:rel)?ref\s[^{}]*\}\}
    | (?:\{\{[<%]|\{%) (?P<attributes>[^{}]*+) \}\}?
    | \{\{(?:\ |(?=\w+\.))(?P<variable>[A-Za-z$.][\w.-]*)[^{}\n]*\}\}
    | \{(?::[^{}\n]*|\ ?\.[a-z][^{}\n]*|["']\ ["'])\} | (?<=\))\{\ ?\w+=[^{}\n]*\}
    | (?=[:!?=])(?<=^[ \t]*)(?::{3,}\ ?\{?[\w-]*\}?|(?:!!!|\?\?\?\+?)\ [\w-]+|===(?=\ "))
        (?P<label>.*)
    | (?<=>\ ?)\[![A-Za-z]+\][+-]? | ^\[\[?_?(?i:toc)_?\]\]?$
    | <(?P<closing>/)?(?P<tag>[A-Za-z][\w.-]*+)
        (?P<attributes>(?:\s(?:[^<>{"']++|"[^"]*+"|'[^']*+'|(?&braces))*+)?/?)>
    """,
    regex.MULTILINE | regex.VERBOSE,
)
_LABEL = regex.compile(r"""\b(?:title|label|header|summary|question)=(["'])(.+?)\1""")
_CONTENT = regex.compile(r"""\b(?:content|text|answer)\s*[:=]\s*\{?(["'`])((?:\\.|.|\n)*?)\1""")
_NESTS = regex.compile(r"(?m)^[ \t]*(?:</?[A-Za-z]+[\s>]|!!! |\?\?\?|=== |:::|\{[{%])")
_PLAIN_PLACES = ("paragraph_open", "td_open")
_PLAIN_TEXT = regex.compile(r"[^<\[&\\`_~\n]+")
_HTML_TAGS = html_tags | {"main", "template", "picture", "svg", "path", "dialog", "bdi"}
_LINK_FIELDS = ("canonical_url", "canonicalurl", "canonical", "url", "link", "permalink")


def read_markdown(data: bytes) -> Iterator[Block]:
    text, fields = _without_front_matter(decode(data))
    if fields.get("draft") == "true" or fields.get("published") == "false":
        return
    link = next(filter(None, map(fields.get, _LINK_FIELDS)), "")
    yield from title_block(fields.get("title", ""), link, fields.get("slug", ""))
    yield from markdown_blocks(text, fields)


def markdown_blocks(text: str, fields: dict[str, str]) -> Iterator[Block]:
    """`fields` fill the template variables."""
    parser = _parser(has_indented_code=not _NESTS.search(text))
    closed = set(regex.findall(r"</([\w.-]+)", text))
    text = _MARKUP.sub(lambda found: _replacement(found, fields, closed), text)
    return html_blocks(BeautifulSoup(f"<body>{parser.render(text)}", "lxml"))


@cache
def _parser(has_indented_code: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin)
    parser.add_render_rule("softbreak", _line_break)
    parser.core.ruler.before("inline", "plain_text", _pass_plain_text)
    return parser if has_indented_code else parser.disable("code")  # it is inside a tag


def _pass_plain_text(state: StateCore) -> None:
    """Most lines have no markup but emphasis, and would come back from HTML as they are."""
    for before, token in pairwise(state.tokens):
        if before.type in _PLAIN_PLACES and _PLAIN_TEXT.fullmatch(token.content):
            token.type = "text"


def _without_front_matter(text: str) -> tuple[str, dict[str, str]]:
    if not (found := _FRONT_MATTER.match(text)):
        return text, {}
    # Much front matter is TOML, or has a colon in its title that YAML does not allow.
    fields = {name: value.strip(" \"'") for name, value in _FIELD.findall(found["fields"])}
    with suppress(yaml.YAMLError, AttributeError):
        fields = dict(yaml.load(found["fields"], yaml.BaseLoader).items())
    texts = {name.lower(): value for name, value in fields.items() if isinstance(value, str)}
    return text[found.end() :], texts


def _replacement(found: regex.Match[str], fields: dict[str, str], closed: set[str]) -> str:
    if found["code"]:
        return found["code"]
    if found["anchor"]:
        return f'<a id="{html.escape(found["anchor"])}"></a>'
    if found["variable"]:
        return fields.get(found["variable"].rpartition(".")[2].lower(), "")
    if found["label"] is not None:
        return _bold(found["label"].strip(' "[]'))
    tag, attributes = found["tag"], found["attributes"] or ""
    if tag and tag not in closed and "=" not in attributes and not attributes.endswith("/"):
        return found[0] if tag.lower() in _HTML_TAGS else html.escape(found[0])  # as in <your name>
    if tag and tag.lower() in _HTML_TAGS and not tag.istitle():
        return regex.sub(r"\s[\w-]+=(\{(?:[^{}]|(?1))*\})", _plain_attribute, found[0])
    if found["closing"]:
        return ""
    contents = [
        text.replace("\\n", "\n").replace('\\"', '"') for _, text in _CONTENT.findall(attributes)
    ]
    label = _LABEL.search(attributes) if contents or not attributes.endswith("/") else None
    return (_bold(label[2]) if label else "") + html.escape("\n\n".join(contents), quote=False)


def _plain_attribute(found: regex.Match[str]) -> str:
    """`colSpan={2}` in JSX is `colSpan="2"` in HTML."""
    name, value = found[0].partition("=")[0], regex.sub("[{}\"']", "", found[1])
    return f'{name}="{html.escape(value)}"'


def _bold(label: str) -> str:
    return f"**{label}**\n" if label else ""


def _line_break(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    def line(positions: range) -> list[str]:
        within = takewhile(lambda at: not tokens[at].type.endswith("break"), positions)
        return [tokens[at].content for at in within]

    before = "".join(reversed(line(range(index - 1, -1, -1))))
    after = "".join(line(range(index + 1, len(tokens))))
    return space_between(before, after) if is_wrapped(before, after) else "<br>"
