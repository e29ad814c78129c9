import io
import zipfile
from contextlib import suppress
from pathlib import Path

import docx
import openpyxl
import psutil
import pytest
from fpdf import FPDF
from hypothesis import given, settings
from hypothesis import strategies as st

from bothost import BotError
from bothost._loading.plugins import PluginRegistry
from bothost.services.retrieval import Block, read_blocks, read_text
from bothost_knowledge.chunks import cut, length
from bothost_knowledge.readers import worker

REGISTRY = PluginRegistry()
TABLE = "| Size | Price |\n| --- | --- |\n| S | 3 |\n| L | 5 |"


def chunks(name, data, size=1200):
    data = data.encode() if isinstance(data, str) else data
    return [(c.text, c.metadata) for c in cut(read_blocks(REGISTRY, name, data), size)]


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def pdf(*pages):
    document = FPDF()
    document.set_font("helvetica")
    for heading, text in pages:
        document.add_page()
        if heading:
            document.start_section(heading)
            document.multi_cell(80, text=f"{heading}\n{text}")
    return bytes(document.output())


def word_document():
    document = docx.Document()
    document.add_heading("Menu", 1)
    document.add_paragraph("We open at nine.")
    document.add_heading("Prices", 2)
    table = document.add_table(0, 2)
    for texts in [("Size", "Price"), ("S", "3"), ("L", "5")]:
        for cell, text in zip(table.add_row().cells, texts, strict=True):
            cell.text = text
    return saved(document.save)


MARKDOWN = f"---\ntitle: Menu\n---\n# *Menu*\n\nWe open at nine.\n\nPrices\n---\n\n{TABLE}\n"
HTML = """<title>Menu | Café</title><nav>Home</nav><script>alert(1)</script><h1>Menu</h1>
<p>We open at <a href="/x">nine</a>.</p><h2>Prices</h2>
<table><tr><td>Size</td><td>Price</td></tr><tr><td>S</td><td>3</td></tr>
<tr><td>L</td><td>5</td></tr></table>"""


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", MARKDOWN),
        ("A.MD", MARKDOWN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.md", MARKDOWN.encode("utf-16")),
        ("a.html", HTML),
        ("a.docx", word_document()),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 9 else "",
)
def test_every_format_gives_the_same_sections(name, data):
    assert chunks(name, data) == [
        ("We open at nine.", {"title": "Menu", "heading": "Menu"}),
        (TABLE, {"title": "Menu", "heading": "Menu > Prices"}),
    ]


def test_a_page_need_not_close_its_paragraphs():
    assert read_text(REGISTRY, "a.html", b"<p>Hi" * 1000) == "\n\n".join(["Hi"] * 1000)


def test_numbered_lists_keep_their_numbers_and_nesting():
    page = b'<ol start="9"><li>a<li>b<ol><li>c</ol><ul><li>d</ul><li><li>e</ol>'
    assert read_text(REGISTRY, "a.html", page) == "9. a\n10. b\n    1. c\n    - d\n12. e"


def test_a_page_says_its_own_encoding():
    page = '<meta charset="gbk"><p>退款需要五天</p>'.encode("gbk")
    assert read_text(REGISTRY, "a.html", page) == "退款需要五天"


def test_a_pdf_has_pages_and_headings_and_whole_sentences():
    long = "A refund reaches your card within five working days of the return arriving here."
    assert chunks("a.pdf", pdf(("Hours", "We open at nine."), ("Refunds", long))) == [
        ("We open at nine.", {"heading": "Hours", "page": 1}),
        (long, {"heading": "Refunds", "page": 2}),
    ]


def test_a_pdf_whose_text_is_garbled_is_refused():
    symbols = "".join(map(chr, range(14, 28))) * 4  # what a font with no Unicode map gives
    with pytest.raises(BotError, match="page 2 comes out garbled"):
        chunks("a.pdf", pdf(("Hours", "We open at nine."), ("Refunds", symbols)))


PAIRS = [("Yes, in cash.", {"question": "Can I pay?"}), ("30", {"question": "How many days?"})]


@pytest.mark.parametrize(
    "text",
    [
        'question,answer\nCan I pay?,"Yes, in cash."\nHow many days?,30\n',
        "\ufeffFAQ;\r\n Answer ;QUESTION\r\nYes, in cash.;Can I pay?\r\n;\r\n30;How many days?",
        "问题\t答案\nCan I pay?\tYes, in cash.\nHow many days?\t30\nNot answered yet?\t\n",
        "q\ta\nCan I pay?\t<p>Yes, in&#32;cash.</p><p hidden>No.</p>\nHow many days?\t30",
        'Can I pay?,"Yes, in cash."\nHow many days?,30\n',
    ],
)
def test_pairs_as_people_save_them(text):
    assert chunks("faq.csv", text) == PAIRS


@pytest.mark.parametrize(
    ("above", "start"),
    [
        ("Prices,,,May 2026", ["Prices May 2026", "| Item | Size | Net | Gross |"]),
        ("Goods,Goods,Price,Price", ["| Goods Item | Goods Size | Price Net | Price Gross |"]),
    ],
)
def test_the_header_need_not_be_the_first_row(above, start):
    text = f"{above}\nItem,Size,Net,Gross\nTea,S,3,4\nTea,L,5,6"
    assert read_text(REGISTRY, "a.csv", text.encode()).splitlines()[:-3] == start


def test_a_workbook_has_pairs_with_metadata_and_tables():
    book = openpyxl.Workbook()
    book.active.title = "FAQ"
    for row in [["Our FAQ"], [], ["Q", "A", "Team"], ["How many days?", 30.0, "HR"]]:
        book.active.append(row)
    sheet = book.create_sheet("Prices")
    for row in [["Size", "Price"], ["S", 3], ["L", 5]]:
        sheet.append(row)
    assert chunks("a.xlsx", saved(book.save)) == [
        ("30", {"question": "How many days?", "team": "HR", "heading": "FAQ"}),
        (TABLE, {"heading": "Prices"}),
    ]


def locked_pdf():
    document = FPDF()
    document.set_encryption("owner", "user")
    return bytes(document.output())


def swollen(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(65 * 2**20))


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.txt", lambda: bytes(range(256)), "Save it as UTF-8"),
        ("a.html", lambda: bytes(11 * 2**20), "over 10 MB"),
        ("a.pdf", lambda: pdf((None, None)), "no text"),
        ("a.pdf", lambda: pdf(("A", "b"))[:200], "not a readable .pdf"),
        ("a.pdf", locked_pdf, "has a password"),
        ("a.docx", lambda: b"hello", "not the kind of file"),
        ("a.docx", lambda: saved(swollen), "over 64 MB"),
        ("a.csv", lambda: b"q,a\nWhy?,Yes, sure\n", "Row 2 has more cells"),
        ("a.csv", lambda: b'q,a\nWhy?,"Yes\nHow?,So\n', "Check its quotes"),
        ("a.pages", lambda: b"", "No plugin reads"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, make, cause):
    with pytest.raises(BotError, match=cause):
        read_blocks(REGISTRY, name, make())


@pytest.mark.parametrize(
    ("limit", "cause"),
    [({"memory": 1}, "MB of memory"), ({"cpu_seconds": 0}, "0 seconds")],
)
def test_a_reader_that_takes_too_much_is_ended(monkeypatch, limit, cause):
    limits = worker.limits_for(0)._replace(**limit)
    monkeypatch.setattr(worker, "limits_for", lambda _: limits)
    with pytest.raises(BotError, match=cause):
        read_blocks(REGISTRY, "a.html", b"<li>a" * 200_000)


def test_a_small_file_cannot_give_a_vast_text(monkeypatch):
    limits = worker.limits_for(0)._replace(characters=10_000)
    monkeypatch.setattr(worker, "limits_for", lambda _: limits)
    with pytest.raises(BotError, match="MB of text"):
        read_blocks(REGISTRY, "a.html", b"<table><tr><td>a<td colspan=999>" + b"b" * 20)


def test_reading_goes_on_after_its_process_has_died():
    assert chunks("a.txt", "Hi.") == [("Hi.", {})]
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if worker.__name__ in child.cmdline():
                child.kill()
                child.wait()
    assert chunks("a.txt", "Hi.") == [("Hi.", {})]


@pytest.mark.parametrize(
    "sentence", ["It costs 3.5 euros, e.g. on day {}. ", "第{}天的价格是三元，不贵。"]
)
def test_chunks_end_with_a_sentence(sentence):
    found = chunks("a.txt", "".join(sentence.format(n) for n in range(40)), 200)
    assert len(found) > 5
    assert all(text.startswith(sentence[0]) and text.endswith((".", "。")) for text, _ in found)


def test_a_table_stays_whole_or_else_repeats_its_header():
    table = TABLE + "\n| M | 4 |" * 40
    assert chunks("a.md", f"Prices:\n\n{table}", 200) == [(f"Prices:\n\n{table}", {})]
    parts = [text for text, _ in chunks("a.md", TABLE + "\n| M | 4 |" * 400, 200)]
    assert len(parts) > 10
    assert all(part.startswith("| Size | Price |\n| --- | --- |\n") for part in parts)
    assert sum(part.count("| M | 4 |") for part in parts) == 400


def test_a_heading_with_nothing_under_it_is_not_lost():
    assert [text for text, _ in chunks("a.md", "# Call 555\n# Hours\nNine.")] == [
        "Call 555",
        "Nine.",
    ]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.text("aB .,\n。字", max_size=30), st.integers(1, 40)), max_size=5))
def test_cutting_loses_nothing_and_keeps_to_the_size(repeats):
    texts = [text * times for text, times in repeats]
    found = [chunk.text for chunk in cut(map(Block, texts), 100)]
    assert "".join("".join(found).split()) == "".join("".join(texts).split())
    assert all(0 < length(text) <= 100 for text in found)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("--- \nid: 3\ntitle: Help: all\n---  \nHi.", "Hi."),
        ("+++\ntitle = 'Help'\n+++\nHi.", "Hi."),
        ("---\ndraft: true\n---\nHi.", ""),
        ("## Returns{#return}\nHi.", "## Returns\n\nHi."),
        ("Hi <!-- staff:\n\nno --> there. {/* a */}{% comment %}b{% endcomment %}", "Hi there."),
        ("Hi.\n\n[//]: # (staff)\n<p hidden>a</p><p style='display: none'>b</p>", "Hi."),
        (
            "A refund reaches your\ncard.\nMon: 9\nTue: 8",
            "A refund reaches your card.\nMon: 9\nTue: 8",
        ),
        (
            "退款会在五个工作日内退回到您原来付款的\n银行卡。",
            "退款会在五个工作日内退回到您原来付款的银行卡。",
        ),
        (
            "import A from 'a';\n\n<A b={{c: '>'}} />\n<Tab label='Mac'>\n\n    Hi.\n</Tab>",
            "**Mac**\n\nHi.",
        ),
        (":::tip\nHi.\n:::\n\n> [!NOTE]\n> Ho.\n\n!!! note\n    Hu.", "Hi.\n\nHo.\n\nHu."),
        ("---\nshop: Ada\n---\n{% if a %}{{< b >}}At {{ page.shop }}.{% endif %}", "At Ada."),
        ("Type `<b>{% a %}`, <name> or {{name}}.", "Type `<b>{% a %}`, <name> or {{name}}."),
        ("```\n<!-- a -->\n\nimport a from 'a'\n```", "```\n<!-- a -->\n\nimport a from 'a'\n```"),
        (
            "See [this](../a.md) or [that](https://a.example).\n\n![A form](a.png)",
            "See this or [that](https://a.example).",
        ),
        ("<table><tr><td>Size<td>Price\n\n    <tr><td>S<td>3\n\n<tr><td>L<td>5</table>", TABLE),
    ],
)
def test_markdown_reads_as_its_page_would(written, shown):
    assert read_text(REGISTRY, "a.md", written.encode()) == shown


def test_a_page_has_its_title_and_link_and_not_its_site():
    page = """<title>Returns - Ada</title><link rel=canonical href="https://ada.example/returns">
    <header>Free delivery</header><div class=top><a href=/>Home</a> <a href=/a>Shop</a></div>
    <h1>Returns</h1><h2 id=when><button aria-controls=a>When?</button></h2>
    <div id=a hidden>Within
    30 days.</div><div class=menu>Soup is 4 euros.</div><button>Print</button>
    <div class=sidebar><a href=/b>Gifts</a></div><div id=cookie-banner>Accept</div>"""
    link = "https://ada.example/returns#when"
    place = {"title": "Returns", "link": link, "heading": "Returns > When?"}
    assert chunks("a.html", page) == [("Within 30 days.\n\nSoup is 4 euros.", place)]


async def test_a_source_says_where_its_files_are_published(open_base):
    docs = {
        "a b/index.md": "Hi.",
        "a b/c.md": "## Hours {#open}\nHi.",
        "a b/d.md": "---\nslug: e\n---\nHi.",
        "f.md": "---\npermalink: /g/\n---\nHi.",
        "h.txt": "Hi.",
    }
    base = await open_base(docs, "sources: [{path: docs, link: 'https://a.example/help'}]", {})
    links = {p.metadata["link"] for p in await base.search("hi", 9, min_relevance=0)}
    paths = ["help/a%20b/", "help/a%20b/c#open", "help/a%20b/e", "g/", "help/h.txt"]
    assert links == {f"https://a.example/{path}" for path in paths}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Delivery costs 9 €.", "cp1252"),
        ("Tea £2, cake £3.50", "cp1252"),
        ("退款需要五天", "gbk"),
        ("送料はいくら？無料です。", "cp932"),
        ("Ile kosztuje wysyłka? Dziewięć złotych", "cp1250"),
        ("£2", "utf-8"),
        ("We open at nine.", "utf-16-le"),
    ],
)
def test_text_is_read_in_the_encoding_that_it_was_saved_in(text, encoding):
    assert read_text(REGISTRY, "a.txt", text.encode(encoding)) == text


def test_a_workbook_reads_as_it_is_shown():
    book = openpyxl.Workbook()
    rows = [
        ["Zone", "Zip", "Price", "Cost"],
        ["East", 2134, 4.5, 1],
        [None, "x", 9, 1],
        ["Staff", 1],
    ]
    for row in rows:
        book.active.append(row)
    sheet = book.active
    sheet["B2"].number_format, sheet["C2"].number_format = "00000", '0.00 "€"'
    sheet.row_dimensions[4].hidden = sheet.column_dimensions["D"].hidden = True
    sheet.merge_cells("A2:A3")
    for row in [["Q", "A"], ["How?", "Pack it.\nPost it."]]:
        (book["FAQ"] if "FAQ" in book else book.create_sheet("FAQ")).append(row)
    assert [text for text, _ in chunks("a.xlsx", saved(book.save))] == [
        "| Zone | Zip | Price |\n| --- | --- | --- |\n| East | 02134 | 4.50 € |\n| East | x | 9 |",
        "Pack it.\nPost it.",
    ]


def test_numbers_keep_their_formats():
    cases = [
        (-1234.565, "#,##0.00\\ [$€-407];[Red]\\-#,##0.00\\ [$€-407]", "-1,234.57 €"),
        (4.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$4.50"),
        (21340001, "00000\\-0000", "02134-0001"),
        (0.195, "0.0%", "19.5%"),
        (-2.5, 'General" kg"', "-2.5 kg"),
        (0, '"yes";"yes";"no"', "no"),
        (1500, "0.00E+00", "1500"),
        (0.375, "h:mm", "09:00"),
        (45000, "dd.mm.yyyy", "2023-03-15"),
        (7, ";;;", ""),
    ]
    book = openpyxl.Workbook()
    book.active.append(["Name", "Value"])
    for row, (value, code, _) in enumerate(cases, 2):
        book.active.append(["a", value])
        book.active.cell(row, 2).number_format = code
    lines = read_text(REGISTRY, "a.xlsx", saved(book.save)).splitlines()
    assert lines[2:] == [f"| a | {shown} |" for _, _, shown in cases]


def test_a_sheet_of_open_document_hides_rows_and_columns():
    def row(*texts, visibility="visible"):
        cells = "".join(f"<table:table-cell><text:p>{t}</text:p></table:table-cell>" for t in texts)
        return f'<table:table-row table:visibility="{visibility}">{cells}</table:table-row>'

    columns = '<table:table-column table:visibility="collapse"/><table:table-column/>'
    rows = [row("Cost", "Size", "Price"), row(1, "S", 3), row(1, "X", 0, visibility="filter")]
    sheet = f"<table:table>{columns}{''.join(rows)}{row(2, 'L', 5)}</table:table>"
    assert read_text(REGISTRY, "a.ods", open_document("spreadsheet", sheet)) == TABLE


def test_what_an_old_word_document_hides_or_has_deleted_is_left_out():
    data = Path(__file__).with_name("hidden_text.doc").read_bytes()
    shown = "# Hours\n\nWe open at nine.\n\nIt costs 9 €. 运费九元。"
    assert read_text(REGISTRY, "a.doc", data) == shown


def test_merged_cells_keep_their_columns():
    page = b"""<table><tr><th rowspan=2>Room<th colspan=2>Price<tr><th>Net<th>Gross
    <tr><td rowspan=2>Attic<td colspan=2>30<tr><td hidden>1<td>2</table>"""
    assert read_text(REGISTRY, "a.html", page).splitlines() == [
        "| Room | Price Net | Price Gross |",
        "| --- | --- | --- |",
        "| Attic | 30 | 30 |",
        "| Attic |  | 2 |",
    ]


def with_hidden_text():
    document = docx.Document()
    document.add_heading("Hours", 1)
    document.add_paragraph("We open at nine.").add_run("Staff only.").font.hidden = True
    document.styles["Quote"].font.hidden = True
    document.add_paragraph("Staff only.", "Quote")
    return saved(document.save)


def open_document(kind, body, styles=""):
    names = ["office", "text", "style", "presentation", "table", "drawing"]
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in names)
    content = f"""<office:document-content {spaces}><office:automatic-styles>{styles}
    </office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}></office:body>
    </office:document-content>"""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", f"application/vnd.oasis.opendocument.{kind}")
        archive.writestr("content.xml", content)
    return file.getvalue()


def slide(style, text, note):
    def frame(role, text):
        box = f"<drawing:text-box><text:p>{text}</text:p></drawing:text-box>"
        return f'<drawing:frame presentation:class="{role}">{box}</drawing:frame>'

    notes = f"<presentation:notes>{frame('notes', note)}</presentation:notes>"
    shapes = frame("title", "Hours") + frame("outline", text) + notes
    return f'<drawing:page drawing:style-name="{style}">{shapes}</drawing:page>'


SAME_TEXT = {
    "a.docx": with_hidden_text,
    "a.odt": lambda: open_document(
        "text",
        """<text:h text:outline-level="1">Hours</text:h><text:p>We open at nine.<office:annotation>
        <text:p>Is this right?</text:p></office:annotation></text:p>
        <text:section text:display="none"><text:p>Staff only.</text:p></text:section>""",
    ),
    "a.odp": lambda: open_document(
        "presentation",
        slide("on", "We open at nine.", "Smile.") + slide("off", "Staff only.", ""),
        """<style:style style:name="off">
        <style:drawing-page-properties presentation:visibility="hidden"/></style:style>""",
    ),
    "a.rtf": lambda: (
        rb"{\rtf1 \outlinelevel0 Hours\par\pard We open at nine.{\v Staff {\b only}.}\par}"
    ),
    "a.rst": lambda: (
        "Hours\n=====\n\n.. Staff only.\n\n.. include:: pyproject.toml\n\n"
        ".. seealso::\n\n   We open at :ref:`nine <time>`.\n"
    ),
    "a.mdx": lambda: "export const a = 1\n\n# Hours\n\n<Note>We open at nine.</Note>",
    "a.eml": lambda: "From: a@b.example\nSubject: =?utf-8?q?Hours?=\n\nWe open\nat nine.",
    "b.eml": lambda: (
        "Subject: Hours\nContent-Type: text/html\n\n<table><tr><td>We open at nine.<tr><td></table>"
    ).encode("utf-16"),
    "a.json": lambda: '[{"id": 7, "title": "Hours", "body": "<p>We open at nine.</p>"}]',
}


@pytest.mark.parametrize("name", SAME_TEXT)
def test_each_format_gives_what_its_reader_would_see(name):
    expected = "We open at nine.", {"title": "Hours", "heading": "Hours"}
    assert chunks(name, SAME_TEXT[name]()) == [expected]


def test_json_has_pairs_tables_and_settings():
    data = """{"shop": "Ada", "faq": [{"question": "Cash?", "answer": "Yes.", "url": "https://a.example"}],
    "sizes": [{"size": "S", "price": 4.50}, {"size": "L", "price": 9}]}"""
    found = chunks("a.json", data)
    table = "| size | price |\n| --- | --- |\n| S | 4.50 |\n| L | 9 |"
    assert [text for text, _ in found] == ["shop: Ada", "Yes.", table]
    assert (found[1][1]["question"], found[1][1]["link"]) == ("Cash?", "https://a.example")


@pytest.mark.parametrize("alignment", ["TOP", "MIDDLE"])
def test_a_table_without_borders_keeps_its_wrapped_cells(alignment):
    rows = [
        ["Code", "Meaning", "Remedy"],
        ["E-10", "The door is open or the lock does not catch", "Close the door."],
        ["E-21", "No draining", "Clean the filter behind the flap at the bottom of the machine."],
        ["E-42", "", "Check the hose."],
    ]
    document = FPDF()
    document.add_page()
    document.set_font("helvetica", size=11)
    style = {"text_align": "LEFT", "v_align": alignment, "line_height": 5, "padding": 1.5}
    with document.table(rows, borders_layout="NONE", **style):
        pass
    lines = [f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * 3, *rows[1:]]]
    assert read_text(REGISTRY, "a.pdf", bytes(document.output())).splitlines() == lines


def test_bookmarks_find_their_wrapped_titles_and_the_contents_are_left_out():
    titles = [f"Can I return {thing} that I have used?" for thing in "ABCDE"]
    document = FPDF()
    document.set_font("helvetica")
    document.add_page()
    document.multi_cell(0, text="\n".join(f"{title} 2" for title in titles))
    document.add_page()
    for number, title in enumerate(titles):
        document.start_section(title)
        document.multi_cell(50, text=f"1.{number} {title}", align="L", new_x="LMARGIN")
        document.ln(8)
        document.multi_cell(0, text=f"Within {number} days.", new_x="LMARGIN")
        document.ln(8)
    assert chunks("a.pdf", bytes(document.output())) == [
        (f"Within {n} days.", {"heading": title, "page": 2}) for n, title in enumerate(titles)
    ]


def test_a_header_that_names_each_section_is_left_out():
    document = FPDF()
    document.set_font("helvetica", size=11)
    for name in ["GIFTS", "SHOES", "BOOKS"]:
        document.add_page()
        document.text(20, 22, f"CHAPTER 1. RETURNS / {name}")
        for line in range(2):
            document.text(20, 40 + line * 5, "Send it back.")
    text = read_text(REGISTRY, "a.pdf", bytes(document.output()))
    assert set(text.split()) == {"Send", "it", "back."}


def placed(*pages):
    """A PDF of pages, each a list of rows, each a list of texts that stand side by side."""
    document = FPDF()
    document.set_font("helvetica", size=11)
    for number, rows in enumerate(pages, 1):
        document.add_page()
        document.text(20, 12, "Ada Shop - Confidential")
        for line, row in enumerate(rows):
            for column, text in enumerate(row):
                document.text(20 + column * 180 / len(row), 40 + line * 5, text)
        document.text(90, 285, f"Revision 7, page {number}")
    return bytes(document.output())


def test_a_pdf_is_read_in_the_order_that_people_read_it():
    left = [
        "Bicycles may be parked in the",
        "basement for up to three days,",
        "and no longer than that.",
    ]
    right = [
        "Visitors must sign the register",
        "at the front desk and wear a",
        "badge throughout their stay.",
    ]
    rooms = [["Room", "Beds", "Price"], ["Attic", "1", "40"], ["Cellar", "2", "55"]]
    data = placed(
        zip(left, right, strict=True),
        [["Deposits are returned in full when the key is back within"]],
        [["two weeks. Keys are blue."]],
        rooms,
        [["Loft", "3", "70"], ["Barn", "4", "85"], ["Shed", "1", "20"]],
        [["Day", "Hours"], ["Monday", "9 to 5"], ["Sunday", "Closed"]],
    )
    header = "| Room | Beds | Price |\n| --- | --- | --- |\n"
    assert [text for text, _ in chunks("a.pdf", data)] == [
        f"{' '.join(left)}\n\n{' '.join(right)}",
        "Deposits are returned in full when the key is back within two weeks.",
        "Keys are blue.",
        f"{header}| Attic | 1 | 40 |\n| Cellar | 2 | 55 |",
        f"{header}| Loft | 3 | 70 |\n| Barn | 4 | 85 |\n| Shed | 1 | 20 |",
        "| Day | Hours |\n| --- | --- |\n| Monday | 9 to 5 |\n| Sunday | Closed |",
    ]
