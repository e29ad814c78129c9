"""Measure the knowledge plugin, with its default settings.

    python benchmarks/knowledge.py quality xquad-en.jsonl xquad-zh.jsonl
    python benchmarks/knowledge.py scale xquad-en.jsonl --chunks 100000

A line of a data file is `{id, text, questions}`, and each five lines are one article. Times are CPU
times of the whole process, and medians for searches.
"""

import argparse
import asyncio
import json
import random
import resource
import statistics
import time
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bothost.project import Source, read_project
from bothost.testing.bots import write_files

MODES = ("embedding", "fulltext", "mixed")
MODEL = "Xenova/all-MiniLM-L6-v2"
PASSAGES_IN_AN_ARTICLE = 5
CHUNKS_IN_A_FILE = 100


@asynccontextmanager
async def knowledge_of(files):
    with TemporaryDirectory() as folder:
        bot = {"bot.yml": "knowledge: {base: {sources: [docs/]}}"}
        write_files(Path(folder), bot | {f"docs/{name}": text for name, text in files.items()})
        base = read_project(Source(Path(folder))).context().services("knowledge")["base"]
        try:
            yield base
        finally:
            await base.stop()


def read_passages(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def percent(outcomes):
    return f"{100 * statistics.mean(outcomes):.1f}%"


async def quality(path):
    passages = read_passages(path)
    asked = [(question, f"docs/{p['id']}.txt") for p in passages for question in p["questions"]]
    print(path.name)
    async with knowledge_of({f"{p['id']}.txt": p["text"] for p in passages}) as base:
        await base.sync()
        for mode in MODES:
            found = [await base.search(q, 1, mode=mode, min_relevance=0) for q, _ in asked]
            right = [f != [] and f[0].source == s for f, (_, s) in zip(found, asked, strict=True)]
            print(f"  {mode}: right passage first {percent(right)}")

    kept = [p for n, p in enumerate(passages) if n // PASSAGES_IN_AN_ARTICLE % 2]
    sources = {f"docs/{p['id']}.txt" for p in kept}
    async with knowledge_of({f"{p['id']}.txt": p["text"] for p in kept}) as base:
        await base.sync()
        for mode in MODES:
            found = [(await base.search(q, 1, mode=mode), source) for q, source in asked]
            inside = [(f, source) for f, source in found if source in sources]
            refused = percent([not f for f, source in found if source not in sources])
            answered = percent([bool(f) for f, _ in inside])
            right = percent([bool(f) and f[0].source == source for f, source in inside])
            print(
                f"  {mode}, half of the articles left out: {refused} of their questions refused; "
                f"of the others, {answered} answered and {right} with the right passage"
            )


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

    def encode(texts, width):
        rows = [list(tokenizer.encode(text).ids) for text in texts]
        width = width or max(map(len, rows))
        ids = np.array([row + [0] * (width - len(row)) for row in rows], np.int64)
        mask = (ids > 0).astype(np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
        pooled = (session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype(np.float32)

    return encode


def bare_collection(folder):
    import chromadb

    client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
    return client.create_collection("bare", embedding_function=None)


def bare_indexing_rate(texts, width=None):
    encode = full_precision_encoder()
    with TemporaryDirectory() as folder:
        collection = bare_collection(folder)
        started = time.process_time()
        for start in range(0, len(texts), 1024):
            part = texts[start : start + 1024]
            vectors = [encode(part[n : n + 32], width) for n in range(0, len(part), 32)]
            ids = [str(start + n) for n in range(len(part))]
            collection.add(ids, np.concatenate(vectors), documents=part)
        return len(texts) / (time.process_time() - started)


async def timed(work):
    cpu, wall = time.process_time(), time.perf_counter()
    await work
    return time.process_time() - cpu, time.perf_counter() - wall


async def scale(path, count, length, sample):
    passages, pick = read_passages(path), random.Random(0)
    words = " ".join(p["text"] for p in passages).split()

    def chunk():
        spans = [(pick.randrange(len(words)), pick.randint(1, length - 1)) for _ in range(2)]
        return " ".join(word for at, size in spans for word in words[at : at + size])

    texts = [f"{chunk()} ({number})" for number in range(count)]
    files = {
        f"{start}.md": "".join(
            f"# {n}\n\n{text}\n\n" for n, text in enumerate(texts[start : start + CHUNKS_IN_A_FILE])
        )
        for start in range(0, count, CHUNKS_IN_A_FILE)
    }
    async with knowledge_of(files) as base:
        await base.embedder.embed(["Load the model first, as the peer does."])
        seconds, _ = await timed(base.sync())
        print(f"Indexing {count:,} chunks of about {length} words: {count / seconds:,.0f} a second")
        print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10:,} MB")
        for width, label in [(None, "to the longest"), (256, "to 256 tokens, Chroma's default")]:
            some = texts[: sample // 8 if width else sample]
            rate = bare_indexing_rate(some, width)
            print(f"  Chroma, full precision, padded {label}: {rate:,.0f} (on {len(some):,})")
        print(f"A sync with nothing to do: {(await timed(base.sync()))[0]:.3f} s")
        print(f"Loading the index: {(await timed(base.search('warm up')))[0]:.2f} s")
        (base.context.root / "docs/new.md").write_text("One more paragraph.")
        print(f"A sync of one new file while serving: {(await timed(base.sync()))[0]:.2f} s")
        await compare_searches(base, [q for p in passages for q in p["questions"]])


async def compare_searches(base, questions):
    """The bare query runs on the very collection of the base, and returns ids and distances."""
    collection = base._index._chroma._collection

    async def bare(question):
        vectors = await base.embedder.embed([question])
        collection.query(vectors, n_results=5, include=["distances"])

    times = {"bothost": [], "bare": []}
    for question in questions:
        times["bothost"].append(await timed(base.search(question, min_relevance=0)))
    for question in questions:
        times["bare"].append(await timed(bare(question)))
    for clock, label in enumerate(["CPU", "wall"]):
        ours, theirs = (1000 * statistics.median(t[clock] for t in times[who]) for who in times)
        print(f"Search, {label}: {ours:.2f} ms; bare {theirs:.2f} ms; {ours / theirs:.2f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["quality", "scale"])
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--words", type=int, default=20, help="in an average chunk")
    parser.add_argument("--sample", type=int, default=4096, help="chunks that the peer indexes")
    given = parser.parse_args()
    for file in given.data:
        if given.what == "quality":
            asyncio.run(quality(file))
        else:
            asyncio.run(scale(file, given.chunks, given.words, given.sample))
