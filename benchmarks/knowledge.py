"""Measure the knowledge plugin, with its default settings.

    python benchmarks/knowledge.py                                   # speed and memory
    python benchmarks/knowledge.py xquad-en.jsonl xquad-zh.jsonl     # quality

Speed is measured on the docstrings of Python's standard library, which nothing was tuned to. A line
of a data file is `{id, text, questions}`, and each five lines are one article. Its name ends
with its language. Times are CPU times.
"""

import argparse
import ast
import asyncio
import csv
import html
import json
import os
import statistics
import sysconfig
import time
from contextlib import asynccontextmanager
from io import BytesIO, StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from aiohttp import ClientSession
from harness import (
    BOTHOST,
    SERVER_CORE,
    cost_of,
    cpu_seconds,
    markdown,
    resident_megabytes,
    serving,
)

from bothost._loading.plugins import PluginRegistry
from bothost.app import read_project
from bothost.project import Source
from bothost.services.retrieval import read_blocks
from bothost.testing.bots import write_files
from bothost_knowledge.index.records import Chunker, Entry

SIZES = (150, 1_500)
SECTIONS_IN_A_FILE = 10
QUERIES = 150
MODES = ("mixed", "embedding", "fulltext")
MODEL = "Xenova/all-MiniLM-L6-v2"
PASSAGES_IN_AN_ARTICLE = 5


def write_bot(folder, files, language="en"):
    bot = {"bot.yml": f"language: {language}\nknowledge: {{base: {{sources: [docs/]}}}}"}
    return write_files(Path(folder), bot | {f"docs/{name}": text for name, text in files.items()})


@asynccontextmanager
async def base_in(folder):
    base = read_project(Source(folder)).context().services("knowledge")["base"]
    try:
        await base.sync()
        yield base
    finally:
        await base.stop()


async def quality(path):
    def percent(outcomes):
        return f"{100 * statistics.mean(outcomes):.1f}%"

    async def best_sources(indexed, *searches):
        with TemporaryDirectory() as folder:
            async with base_in(
                write_bot(folder, {f"{p['id']}.txt": p["text"] for p in indexed}, language)
            ) as base:
                found = [[await base.search(q, 1, **how) for q, _ in asked] for how in searches]
        return [[f[0].source if f else None for f in results] for results in found]

    language = path.stem.rpartition("-")[2]
    passages = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    asked = [(question, f"docs/{p['id']}.txt") for p in passages for question in p["questions"]]
    right = [source for _, source in asked]
    by_mode = await best_sources(passages, *({"mode": m, "min_relevance": 0} for m in MODES))
    half = [p for n, p in enumerate(passages) if n // PASSAGES_IN_AN_ARTICLE % 2]
    kept, [of_half] = {f"docs/{p['id']}.txt" for p in half}, await best_sources(half, {})
    return [
        path.stem,
        *(percent(a == b for a, b in zip(found, right, strict=True)) for found in by_mode),
        percent(not a for a, b in zip(of_half, right, strict=True) if b not in kept),
        percent(bool(a) for a, b in zip(of_half, right, strict=True) if b in kept),
    ]


def docstrings(count):
    """Distinct texts of 100 to 600 characters, each with the name of what it describes."""
    found = {}
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                text = " ".join((ast.get_docstring(node) or "").split())
                if text.isascii() and 100 <= len(text) <= 600:
                    found[text] = f"{path.stem} {node.name.replace('_', ' ').strip()}"
        if len(found) >= count:
            break
    return [(title, text) for text, title in found.items()][:count]


def as_markdown(sections):
    return "".join(f"# {title}\n\n{text}\n\n" for title, text in sections)


def documents(sections):
    """The same sections as one file of each kind."""
    import docx
    import openpyxl
    from fpdf import FPDF

    word, book, pdf, table = docx.Document(), openpyxl.Workbook(), FPDF(), StringIO()
    pdf.add_page()
    pdf.set_font("helvetica")
    for title, text in sections:
        word.add_heading(title)
        word.add_paragraph(text)
        pdf.start_section(title)
        for line in [title, *(text[n : n + 90] for n in range(0, len(text), 90))]:
            pdf.cell(text=line, new_x="LMARGIN", new_y="NEXT")
    for row in [("question", "answer"), *sections]:
        book.active.append(row)
        csv.writer(table).writerow(row)
    word.save(word_file := BytesIO())
    book.save(book_file := BytesIO())
    page = "".join(f"<h1>{title}</h1><p>{html.escape(text)}</p>" for title, text in sections)
    return {
        ".txt": "\n\n".join(text for _, text in sections).encode(),
        ".md": as_markdown(sections).encode(),
        ".html": page.encode(),
        ".csv": table.getvalue().encode(),
        ".xlsx": book_file.getvalue(),
        ".docx": word_file.getvalue(),
        ".pdf": bytes(pdf.output()),
    }


def reading_table(sections):
    import psutil

    registry, chunker = PluginRegistry(), Chunker(1200, "en")

    def cpu_seconds():
        readers = psutil.Process().children()
        return time.process_time() + sum(sum(reader.cpu_times()[:2]) for reader in readers)

    def milliseconds(suffix, data):
        started = cpu_seconds()
        blocks = read_blocks(registry, f"a{suffix}", data)
        assert list(chunker.records(Entry("file", "a"), "a", blocks, {}))
        return f"{(cpu_seconds() - started) * 1e3:,.0f}"

    first_use, *files = (documents(sections[:size]) for size in (1, *SIZES))
    rows = [[s, *(milliseconds(s, f[s]) for f in [first_use, *files])] for s in first_use]
    header = ["Read and cut, CPU ms", "First use", *(f"{size:,} sections" for size in SIZES)]
    return markdown(header, rows)


def full_precision_encoder():
    """The model as Chroma runs it, but padded only to the longest text of a batch, not to 256."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding = None
    tokenizer = tokenizer.compile()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)

    def encode(texts):
        rows = [list(tokenizer.encode(text).ids) for text in texts]
        width = max(map(len, rows))
        ids = np.array([row + [0] * (width - len(row)) for row in rows], np.int64)
        mask = (ids > 0).astype(np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
        pooled = (session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype(np.float32)

    return encode


def bare_chroma(sections, queries):
    """Milliseconds to index a chunk and to search."""
    import chromadb

    encode, texts = full_precision_encoder(), [f"{title}\n{text}" for title, text in sections]
    with TemporaryDirectory() as folder:
        client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
        collection = client.create_collection("bare", embedding_function=None)
        started = time.process_time()
        vectors = np.concatenate([encode(texts[n : n + 32]) for n in range(0, len(texts), 32)])
        collection.add([str(n) for n in range(len(texts))], vectors, documents=texts)
        indexed = time.process_time()
        for query in queries:
            collection.query(encode([query]), n_results=5)
        ended = time.process_time()
    return (indexed - started) / len(texts) * 1e3, (ended - indexed) / len(queries) * 1e3


async def each(queries, ask, clock):
    before = clock()
    for query in queries:
        await ask(query)
    return f"{(clock() - before) / len(queries) * 1e3:.1f}"


async def while_serving(folder, queries):
    with serving([*BOTHOST, "serve", "--enable-api"], folder) as server:

        def clock():
            return cpu_seconds(server.pid)

        def post(path, key):
            async def ask(text):
                async with http.post(path, json={key: text}, raise_for_status=True) as response:
                    assert await response.json()

            return ask

        async def edit(text):
            with (folder / "docs/0.md").open("a") as file:
                file.write(f"# More\n\n{text}\n\n")
            await sync(text)

        start, sync = f"{clock():.2f}", post("/knowledge/base/sync", "unused")
        async with ClientSession(f"http://127.0.0.1:{server.port}") as http:
            search, turn = (
                post("/knowledge/base/search", "query"),
                post("/webhooks/rest/webhook", "message"),
            )
            return {
                "Start with an index, s": start,
                "Search through HTTP, ms": await each(queries[0::3], search, clock),
                "A whole turn through REST, ms": await each(queries[1::3], turn, clock),
                "Memory while serving, MB": round(resident_megabytes(server.pid)),
                "Sync while serving, nothing changed, ms": await each(queries[:20], sync, clock),
                "Sync while serving, one edit, ms": await each(queries[:10], edit, clock),
            }


async def speed(sections, queries):
    starts = range(0, len(sections), SECTIONS_IN_A_FILE)
    files = {f"{n}.md": as_markdown(sections[n : n + SECTIONS_IN_A_FILE]) for n in starts}
    with TemporaryDirectory() as scratch:
        folder = write_bot(scratch, files)
        first, again = (cost_of([*BOTHOST, "knowledge", "sync"], folder) for _ in range(2))
        async with base_in(folder) as base:
            await base.search("Load the index.")
            in_python = await each(queries[2::3], base.search, time.process_time)
        return {
            "First `knowledge sync`, s": f"{first.cpu_seconds:.2f}",
            "Its peak memory, MB": round(first.peak_megabytes),
            "`knowledge sync`, nothing changed, s": f"{again.cpu_seconds:.2f}",
            "Search in Python, ms": in_python,
            **await while_serving(folder, queries),
        }


async def main(paths):
    os.sched_setaffinity(0, {SERVER_CORE})
    if paths:
        header = ["Data", *(f"Right passage first: {mode}" for mode in MODES)]
        header += ["Half the articles left out: their questions refused", "The others answered"]
        print(markdown(header, [await quality(path) for path in paths]))
        return
    sections = docstrings(max(SIZES))
    queries = [f"How do I use {title}?" for title, _ in sections[: 3 * QUERIES]]
    columns = [await speed(sections[:size], queries) for size in SIZES]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    indexing, searching = bare_chroma(sections[: min(SIZES)], queries[2::3])
    rows += [["Bare Chroma, full-precision MiniLM: index a chunk, ms", f"{indexing:.1f}", ""]]
    rows += [["The same: search, ms", f"{searching:.1f}", ""]]
    print(markdown(["CPU time", *(f"{size:,} chunks" for size in SIZES)], rows), end="\n\n")
    print(reading_table(sections))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, nargs="*")
    asyncio.run(main(parser.parse_args().data))
