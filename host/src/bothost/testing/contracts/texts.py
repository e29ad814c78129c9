"""What the host relies on in a component and a knowledge base."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from bothost._graph.archive import read_archive
from bothost.jsonio import dumps, loads
from bothost.parts import Spec
from bothost.project import Project
from bothost.services import Knowledge
from bothost.testing.bots import BotHandle, write_files
from bothost.testing.contracts.base import ODD_TEXTS, SAMPLE_BOT, BotContract


class ComponentContract(BotContract):
    before: Sequence[str] = ()
    """The components that come before it in the pipeline."""

    def install(self, project: Project) -> None:
        project.blueprint.pipeline = [*map(Spec, self.before), self.spec]

    async def test_any_text_gets_a_parse_that_can_be_stored(self) -> None:
        async with self.open_bot() as bot:
            for text in (*self.messages, *ODD_TEXTS, f"İİ 🙂 {self.messages[-1]}"):
                parsed = loads(dumps(await bot.parse(text)))
                assert parsed["text"] == text
                assert isinstance(parsed["intent"]["name"], str | None)
                assert 0 <= parsed["intent"]["confidence"] <= 1
                for entity in parsed["entities"]:
                    assert {"entity", "value"} <= entity.keys()
                    assert 0 <= entity.get("start", 0) <= entity.get("end", 0) <= len(text)

    async def test_a_batch_is_understood_as_each_text_alone(self) -> None:
        def intent_and_entities(parsed: Mapping[str, Any]) -> object:
            return parsed["intent"]["name"], [(e["entity"], e["value"]) for e in parsed["entities"]]

        texts = [*self.messages, "", *reversed(self.messages)]
        async with self.open_bot() as bot:
            together = await asyncio.gather(*map(bot.parse, texts))
            assert [*map(intent_and_entities, together)] == [
                intent_and_entities(await bot.parse(text)) for text in texts
            ]

    async def test_training_repeats_itself_and_writes_no_pickle(self) -> None:
        def learnt(bot: BotHandle) -> list[Mapping[str, bytes]]:
            archive = read_archive(bot.project.model_path)
            return [*map(archive.files, archive.manifest.fingerprints.values())]

        async with self.open_bot() as one, self.open_bot() as two:
            for text in self.messages:
                assert await one.parse(text) == await two.parse(text)
            for name, content in (file for files in learnt(one) for file in files.items()):
                assert not (content.startswith(b"\x80") and content.endswith(b".")), name


class KnowledgeContract(BotContract):
    """The documents are in the bot's `docs/` folder."""

    settings = {"sources": ["docs/"]}
    bot = {
        "bot.yml": SAMPLE_BOT,
        "docs/refunds.md": "A refund reaches your card within five working days.",
        "docs/hours.md": "The shop opens at nine and closes at six.",
    }

    def install(self, project: Project) -> None:
        project.connections.services.setdefault("knowledge", {})["contract"] = self.spec

    @asynccontextmanager
    async def open_knowledge(self) -> AsyncIterator[Knowledge]:
        async with self.open_bot() as bot:
            knowledge: Knowledge = bot.bot.model.context.services("knowledge")["contract"]
            await knowledge.sync()
            yield knowledge

    async def test_the_best_passage_comes_first_with_its_source(self) -> None:
        async with self.open_knowledge() as knowledge:
            found = await knowledge.search("when does a refund reach my card")
            assert "five working days" in found[0].text
            assert "refunds.md" in found[0].source
            assert found == sorted(found, key=lambda passage: -passage.score)

    async def test_any_query_gets_at_most_the_limit(self) -> None:
        async with self.open_knowledge() as knowledge:
            for query in ("refund shop", *ODD_TEXTS):
                assert len(await knowledge.search(query, limit=1)) <= 1

    async def test_syncing_follows_the_sources_and_doubles_nothing(self) -> None:
        async with self.open_knowledge() as knowledge:
            docs = knowledge.context.root / "docs"
            write_files(docs, {"refunds.md": "A refund takes two weeks.", "new.md": "Park here."})
            (docs / "hours.md").unlink()
            await knowledge.sync()
            await knowledge.sync()
            found = await knowledge.search("refund card shop opens park", limit=10)
            for phrase, count in {"two weeks": 1, "Park": 1, "five": 0, "nine": 0}.items():
                assert sum(phrase in passage.text for passage in found) == count
