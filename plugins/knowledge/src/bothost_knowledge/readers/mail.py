"""An email's subject and body. Its addresses and attachments are left out."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from email import message_from_bytes, policy

from bothost.services.retrieval import Block
from bothost_knowledge.readers.html import html_blocks, parse_html
from bothost_knowledge.readers.text import decode, plain_blocks


def read_email(data: bytes) -> Iterator[Block]:
    if data.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)):
        data = decode(data).encode()  # an editor has saved it
    message = message_from_bytes(data, policy=policy.default)
    if subject := str(message.get("subject", "")).strip():
        yield Block(subject, "title")
        yield Block(subject, "heading", level=1)
    body = message.get_body(("html", "plain"))
    if body is not None and isinstance(content := body.get_payload(decode=True), bytes):
        if body.get_content_subtype() == "html":
            yield from html_blocks(parse_html(content, body.get_content_charset()))
        else:
            yield from plain_blocks(decode(content, body.get_content_charset()))
