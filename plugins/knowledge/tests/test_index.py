import asyncio
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from aiohttp import ClientError, ClientSession, web
from aiohttp.test_utils import TestServer
from filelock import FileLock

from bothost import BotError
from bothost.testing import contracts
from bothost.testing.bots import write_files

DOCS = {
    "refunds.md": "# Refunds\n\nA refund reaches your card within five working days.",
    "hours.md": "# Hours\n\nThe shop opens at nine and closes at six.",
    "pets.txt": "Dogs are welcome on the terrace.",
}
MODES = ["mixed", "embedding", "fulltext"]


async def sources(base, query, **options):
    return [Path(passage.source).name for passage in await base.search(query, **options)]


async def by_meaning(base):
    """The query shares no word with any document, so only Chroma can find it."""
    return (await sources(base, "puppies allowed?", min_relevance=0))[0]


async def texts(base):
    return sorted(p.text for p in await base.search("anything", 100, min_relevance=0))


class TestContract(contracts.KnowledgeContract):
    part = "documents"
    settings = {"sources": ["docs/"], "min_relevance": 0}


async def test_each_mode_finds_the_passage_and_refuses_what_is_unrelated(open_base):
    base = await open_base(DOCS)
    relevances = set()
    for mode in MODES:
        [found] = await base.search("how long do refunds take?", mode=mode)
        assert found.citation == "docs/refunds.md, Refunds"
        relevances.add(round(found.relevance, 4))
        for unrelated in ["What is the capital of Peru?", "the", "秘鲁的首都是哪里？", "?!"]:
            assert await base.search(unrelated, mode=mode) == []
    assert len(relevances) == 1
    assert await sources(base, "are puppies allowed outside?") == ["pets.txt"]
    assert await by_meaning(base) == "pets.txt"


async def test_languages_that_the_embedder_lacks_go_by_stems_and_characters(open_base):
    base = await open_base(
        DOCS
        | {f"en{n}.txt": f"Meeting room {n} has a projector." for n in range(7)}  # mostly English
        | {
            "de.txt": "Die Häuser werden im Frühjahr renoviert und danach wieder vermietet.",
            "de2.txt": "Die Kantine ist am Wochenende geschlossen, aber es gibt einen Automaten.",
            "ru.txt": "Доставка заказов занимает три рабочих дня.",
            "zh.txt": "退款会在五个工作日内退回到您的银行卡。",
            "zh2.txt": "商店每天早上九点开门，晚上六点关门。",
            "zh3.txt": "价格",
            "th.txt": "ร้านเปิดทุกวันเวลาเก้าโมงเช้า",
        }
    )
    for query, expected in {
        "Haus renovieren": ["de.txt"],
        "доставку заказа": ["ru.txt"],
        "商店几点开门？": ["zh2.txt"],
        "ร้านเปิดกี่โมง": ["th.txt"],
        "秘鲁的首都是哪里？": [],
        "Wie hoch ist der höchste Berg der Welt?": [],
    }.items():
        assert await sources(base, query) == expected, query


async def test_a_file_that_was_emptied_is_named_and_no_longer_found(open_base, caplog):
    await (await open_base({"a.txt": "Refunds take a week."})).stop()
    assert await sources(await open_base({"a.txt": ""}), "refunds") == []
    assert caplog.messages == ["docs/a.txt is skipped. It has no text."]


async def test_filters_and_the_token_budget(open_base):
    listed = "{path: docs/}, {path: docs/pets.txt, metadata: {tags: [fun, dogs], year: 2026}}"
    base = await open_base(DOCS, f"sources: [{listed}], min_relevance: 0", words={})
    for mode in MODES:
        for filters, expected in [
            ({"tags": "dogs", "year": "2026"}, {"pets.txt"}),
            ({"source": ["docs/hours.md", "docs/pets.txt"]}, {"hours.md", "pets.txt"}),
            ({"heading": "Hours", "tags": "fun"}, set()),
            ({"nothing": []}, set()),
        ]:
            assert set(await sources(base, "the card", mode=mode, filters=filters)) == expected
    found = await base.search("the card")
    assert await base.search("the card", max_tokens=found[0].tokens + found[1].tokens) == found[:2]
    assert await base.search("the card", max_tokens=1) == found[:1]


async def test_a_reranker_reorders_and_its_failure_does_no_harm(open_base, caplog):
    async def rerank(request):
        documents = (await request.json())["documents"]
        scores = [{"index": n, "relevance_score": -len(d)} for n, d in enumerate(documents)]
        return web.json_response({"results": scores})

    app = web.Application()
    app.router.add_post("/rerank", rerank)
    async with TestServer(app) as server:
        settings = (
            f"sources: docs, min_relevance: 0, reranker: {{url: '{server.make_url('/rerank')}'}}"
        )
        base = await open_base(DOCS, settings, words={})
        assert await sources(base, "refund card", limit=1) == ["pets.txt"]
    assert await sources(base, "refund card", limit=1) == ["refunds.md"]
    assert "The reranker failed" in caplog.text


async def test_only_new_text_is_embedded(open_base, embedder, tmp_path):
    base = await open_base(DOCS, words={})
    embedder.seen.clear()
    (tmp_path / "docs/pets.txt").rename(tmp_path / "docs/dogs.txt")
    (tmp_path / "docs/refunds.md").unlink()
    write_files(tmp_path / "docs", {"hours.md": DOCS["hours.md"] + "\n# Sundays\nClosed."})
    await base.sync()
    await base.sync()
    assert embedder.seen == ["Sundays\nClosed."]
    assert await texts(base) == [
        "Closed.",
        "Dogs are welcome on the terrace.",
        "The shop opens at nine and closes at six.",
    ]
    shutil.rmtree(tmp_path / "docs")
    with pytest.raises(BotError, match="The source 'docs' does not exist"):
        await base.sync()
    (tmp_path / "docs").mkdir()
    await base.sync()
    assert await texts(base) == []


async def test_a_file_that_becomes_unreadable_is_dropped_and_fails_the_sync(
    open_base, tmp_path, caplog
):
    others = {"old.pages": "x", "empty.md": "", "logo.png": "x", ".hidden.md": "x"}
    base = await open_base(DOCS | others, words={})
    base.check_sync()
    before = await texts(base)
    (tmp_path / "docs/pets.txt").write_bytes(bytes(range(256)))
    for _ in range(2):
        await base.sync()
        with pytest.raises(BotError, match=r"could not read docs/pets\.txt\.$"):
            base.check_sync()
    assert "docs/pets.txt is skipped. It is not text" in caplog.text
    assert await texts(base) == [text for text in before if text != DOCS["pets.txt"]]
    write_files(tmp_path / "docs", DOCS)
    await base.sync()
    assert await texts(base) == before
    skipped = [d["name"] for d in await base.contents() if d["problem"]]
    assert skipped == ["docs/empty.md", "docs/old.pages"]


@pytest.mark.parametrize("other", [{"label": "other"}, {"size": 32}], ids=["named", "silently"])
async def test_a_changed_embedder_is_noticed(open_base, embedder, other):
    await (await open_base(DOCS, words={})).stop()
    embedder.seen.clear()
    base = await open_base(words=other)
    assert await sources(base, "dogs on the terrace", mode="embedding") == ["pets.txt"]
    assert DOCS["pets.txt"] in embedder.seen


async def test_search_goes_on_while_the_embedder_is_down(open_base, embedder, tmp_path):
    base = await open_base(DOCS, words={})
    before = await texts(base)
    embedder.fails = True
    write_files(tmp_path / "docs", {"pets.txt": "No cats."})
    with pytest.raises(BotError, match="down"):
        await base.sync()
    assert await sources(base, "dogs terrace") == ["pets.txt"]
    embedder.fails = False
    assert await texts(base) == before


@pytest.mark.parametrize("damaged", ["catalog.db", "chroma/*/chroma.sqlite3"])
async def test_a_damaged_index_is_rebuilt(open_base, tmp_path, damaged):
    await (await open_base(DOCS, words={})).stop()
    next(tmp_path.glob(f".bothost/knowledge/base/{damaged}")).write_bytes(b"junk" * 2000)
    assert len(await texts(await open_base(words={}))) == 3


@pytest.mark.parametrize("interrupted", [False, True])
async def test_an_index_of_format_2_is_migrated(open_base, embedder, tmp_path, interrupted):
    path = tmp_path / ".bothost/knowledge/base/catalog.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(Path(__file__).with_name("catalog_format_2.sql").read_text())
    if interrupted:
        with pytest.raises(BotError, match="Chroma at http"):
            async with TestServer(web.Application()) as no_chroma:
                url = no_chroma.make_url("/")
                await open_base(DOCS, f"sources: [docs/], chroma: {{url: '{url}'}}", words={})

    base = await open_base(DOCS, words={})
    found = await base.search("dogs on the terrace", min_relevance=0)
    assert [(p.source, round(p.score, 2)) for p in found] == [
        ("docs/pets.txt", 0.99),
        ("docs/hours.md", pytest.approx(0.075, abs=0.006)),
        ("docs/refunds.md", 0),
    ]
    assert not [text for text in embedder.seen if "shop" in text or "welcome" in text]
    with closing(sqlite3.connect(path)) as db:
        assert not db.execute("SELECT * FROM sqlite_master WHERE name = 'vectors'").fetchall()


async def test_a_failed_sync_hides_nothing_and_is_not_in_vain(open_base, embedder, tmp_path):
    base = await open_base(DOCS, words={})
    await texts(base)
    rows = "".join(f"dogs terrace {n}?,Cats only.\n" for n in range(300))
    write_files(tmp_path / "docs", {"more.csv": f"question,answer\n{rows}"})

    def fail_next(doing, done, total):
        embedder.fails = doing.startswith("Embedding")

    with pytest.raises(BotError, match="down"):
        await base.sync(fail_next)
    embedder.fails = False
    found = await sources(base, "dogs terrace", mode="embedding", min_relevance=-1)
    assert sorted(found) == sorted(DOCS)
    embedder.seen.clear()
    await base.sync()
    assert len(embedder.seen) == 300 - 256


async def test_scores_do_not_depend_on_how_a_passage_was_found(open_base):
    """Of more chunks than Chroma is asked for, the right one has the words but is not similar."""
    filler = " ".join(f"word{n}" for n in range(60))
    docs = {f"{n}.txt": f"How is the thing {n} done?" for n in range(60)}
    base = await open_base(docs | {"far.txt": f"zebra {filler}"}, words={})
    relevances = []
    for mode in MODES:
        for limit in (40, 100):
            found = await base.search("how is zebra done", limit, mode=mode, min_relevance=0)
            relevances += [p.relevance for p in found if p.source == "docs/far.txt"]
    assert len(relevances) >= 4 and relevances == pytest.approx([relevances[0]] * len(relevances))


KILLED_SYNC = """
import asyncio, os, pathlib, runpy, signal, sys
from bothost._loading.plugins import PluginRegistry
from bothost.parts import Spec
from bothost.project import Source
from bothost.app import read_project

def progress(doing, done, total):
    if doing.startswith(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

plugin = runpy.run_path(sys.argv[3])["word_embedder"]().plugin
project = read_project(Source(pathlib.Path(sys.argv[1])), PluginRegistry(extra=plugin))
project.connections.services["models"] = {"words": Spec("words", {})}
asyncio.run(project.context().services("knowledge")["base"].sync(progress))
"""


async def run(*command):
    process = await asyncio.create_subprocess_exec(sys.executable, *command, stdout=subprocess.PIPE)
    output, _ = await process.communicate()
    return process.returncode, output


@pytest.mark.parametrize(("stage", "source"), [("Embedding", "pets.txt"), ("Deleting", "new.txt")])
async def test_a_killed_sync_leaves_an_index_that_works(open_base, tmp_path, caplog, stage, source):
    serving = await open_base(DOCS, words={})
    await texts(serving)
    (tmp_path / "docs/pets.txt").unlink()
    write_files(tmp_path / "docs", {"new.txt": "Dogs are not welcome on the terrace."})
    fixtures = Path(__file__).with_name("conftest.py")
    assert (await run("-c", KILLED_SYNC, tmp_path, stage, fixtures))[0] == -signal.SIGKILL
    with FileLock(tmp_path / ".bothost/knowledge/base/lock"):  # as if it were still at work
        both = {"source": ["docs/pets.txt", "docs/new.txt"]}
        assert "new.txt" not in await sources(serving, "dogs on the terrace", filters=both)
    assert await sources(serving, "dogs on the terrace") == [source]
    assert not caplog.text
    await serving.stop()
    base = await open_base(words={})
    assert await sources(base, "dogs on the terrace", mode="embedding") == ["new.txt"]


async def test_a_running_bot_follows_the_command_line_and_ranks_like_it(open_base, tmp_path):
    serving = await open_base(DOCS)
    await texts(serving)
    write_files(tmp_path / "docs", {"cars.txt": "Leave your vehicle in the garage."})
    query = "where can I park?"
    _, output = await run("-m", "bothost", "knowledge", "search", query, tmp_path, "--json")
    found = await serving.search(query, min_relevance=0)
    assert found[0].source == "docs/cars.txt"
    assert [(p["id"], p["score"]) for p in json.loads(output)["base"]] == [
        (p.id, pytest.approx(p.score)) for p in found
    ]


async def test_a_chroma_server(open_base, tmp_path, caplog):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, command = f"http://127.0.0.1:{port}", Path(sys.executable).with_name("chroma")
    server = await asyncio.create_subprocess_exec(
        *[
            command,
            "run",
            "--path",
            tmp_path / "server",
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
        ],
        stdout=subprocess.DEVNULL,
        env=os.environ | {"ANONYMIZED_TELEMETRY": "false"},
    )
    try:
        async with ClientSession() as http, asyncio.timeout(60):
            while True:
                try:
                    (await http.get(f"{url}/api/v2/heartbeat")).release()
                    break
                except ClientError:
                    await asyncio.sleep(0.1)
        base = await open_base(DOCS, f"sources: docs, chroma: {{url: '{url}', timeout: 2}}")
        assert await by_meaning(base) == "pets.txt"
        assert not (tmp_path / ".bothost/knowledge/base/chroma").exists()
    finally:
        server.kill()
        await server.wait()
    assert await sources(base, "dogs on the terrace") == ["pets.txt"]
    assert f"Chroma at {url} failed" in caplog.text
