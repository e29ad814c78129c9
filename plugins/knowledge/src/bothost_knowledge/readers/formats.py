"""The readers as they are offered. Only a worker imports their libraries."""

from functools import partial

from bothost_knowledge.readers.worker import read

plain = partial(read, "text:read_plain")
markdown = partial(read, "markdown:read_markdown")
html = partial(read, "html:read_html")
rst = partial(read, "rst:read_rst")
document = partial(read, "office:read_document")
slides = partial(read, "office:read_slides")
workbook = partial(read, "workbooks:read_workbook")
email = partial(read, "mail:read_email")
json = partial(read, "json:read_json")
json_lines = partial(read, "json:read_json_lines")
pdf = partial(read, "pdf:read_pdf")
csv = partial(read, "sheets:read_csv")
