"""The knowledge base: files and what it was taught, indexed and searched."""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterator, Container, Iterable
from contextlib import asynccontextmanager
from itertools import accumulate
from urllib.parse import quote

from bothost import BotError, Store
from bothost.errors import Refusal
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.masking import HIDDEN
from bothost.parts import Context
from bothost.secret_slots import masked
from bothost.services.retrieval import Embedder, Knowledge, Passage, Progress, Reranker, SearchMode
from bothost.threads import cancel_all
from bothost_knowledge import models, teaching
from bothost_knowledge.changes import Changes
from bothost_knowledge.index.catalog import Catalog
from bothost_knowledge.index.chroma import Vectors
from bothost_knowledge.index.folder import IndexFolder, run_to_end
from bothost_knowledge.index.ranking import Query
from bothost_knowledge.index.records import Chunker, Entry, Key, Update
from bothost_knowledge.index.terms import normalised
from bothost_knowledge.progress import print_progress
from bothost_knowledge.reranker import rerank
from bothost_knowledge.settings import DocumentsSettings, RerankerSettings
from bothost_knowledge.sources import Sources

MAX_QUERY_LENGTH = 2000
CANDIDATE_RELEVANCE = 0.12
FOREIGN_CANDIDATE_RELEVANCE = 0.04
"""The least for a passage that will be judged. Embedders miss more in other languages."""
MOSTLY = 0.9
INDEXING_WAIT_SECONDS = 3
"""How long a search waits for what was just taught to be indexed, as it may behind a long sync."""

logger = logging.getLogger("bothost")


class Documents(Knowledge):
    settings: DocumentsSettings
    masks_secrets = True  # its own index can tell a question from an answer that is secret

    def prepare(self) -> None:
        context, settings = self.context, self.settings
        self._chunker = Chunker(settings.chunk_size, context.blueprint.language.lower()[:2])
        self._sources = Sources(settings.sources, self._chunker, context)
        self._sources.check()
        self.syncs_in_training = settings.index_in_training
        configured = models.configured_embedder(context)
        embedder = configured or _shared_embedder(context)
        is_english_only = not configured and self._chunker.language == "en"
        self._english_embedder = embedder if is_english_only else None
        path = context.state_folder / "knowledge" / quote(self.name, safe="").replace(".", "%2E")
        self._index = IndexFolder(path, settings.chroma, embedder)
        self._log: teaching.TeachingLog | None = None
        self.reranker: Reranker | None = None
        """The local one, which judges what to quote. An endpoint orders each search instead."""
        self._is_english = True
        self._indexed_version = 0
        self._unread: list[str] = []
        self._indexing: asyncio.Task[object] | None = None
        self._crawling: asyncio.Task[object] | None = None

    async def start(self) -> None:
        # A rehearsal's store is empty, and following it would drop all that was taught.
        if not (is_rehearsal := self.context.connections.is_rehearsal):
            self.follow(self.context.bot.store)
        try:
            changes = await self._sync(print_progress(self.name), only_new_sites=not is_rehearsal)
            _warn_of(changes)
            await self._load()
        except BaseException:
            await self.stop()
            raise
        if changes.is_partial:
            self._crawling = asyncio.create_task(self._revisit_sites(changes))

    async def stop(self) -> None:
        await cancel_all(filter(None, [self._indexing, self._crawling]))
        await run_to_end(self._index.close)

    def follow(self, store: Store) -> None:
        """Index what a store says was taught. Without one, what is indexed of that stays."""
        self._log = teaching.TeachingLog(self.name, store)

    async def sync(self, progress: Progress | None = None) -> None:
        _warn_of(await self._sync(progress or print_progress(self.name)))

    async def _sync(self, progress: Progress, only_new_sites: bool = False) -> Changes:
        earlier: dict[Key, Entry] = {}
        pages = Changes()
        if self._sources.sites:  # a crawl is long, so it does not keep others from the index
            async with self._writing(progress) as catalog:
                earlier = await run_to_end(catalog.entries, ["file"])
            pages = await self._sources.of_sites(earlier, progress, only_new_sites)
        async with self._writing(progress) as catalog:
            known = await run_to_end(catalog.entries, ["file"])
            changes = await asyncio.to_thread(self._sources.of_files, known, progress)
            changes.add(pages, {k[1]: known.get(k) for k in earlier if known.get(k) != earlier[k]})
            updates = [u for u in changes.documents.values() if u.entry != known.get(u.entry.key)]
            removed = [key for key in known if key[1] not in changes.documents]
            await self._choose_embedder(catalog, updates)
            await self._index.change(catalog, updates, removed, progress)
            languages = await run_to_end(catalog.languages)
        is_mostly_english = languages["en"] >= MOSTLY * languages.total()
        self._is_english = self._chunker.language == "en" and is_mostly_english
        await self._load_reranker()
        self._unread = changes.unread
        return changes

    async def _revisit_sites(self, at_start: Changes) -> None:
        try:
            _warn_of(await self._sync(lambda *_: None), said=at_start.skipped)
        except BotError as error:
            logger.warning("The sites of %s are not up to date. %s", self.name, error)

    def check_sync(self) -> None:
        """Raise if the last sync could not read everything. The bot runs all the same."""
        if unread := self._unread:
            more = f" and {len(unread) - 3:,} more" if len(unread) > 3 else ""
            raise Refusal(f"'{self.name}' could not read {', '.join(unread[:3])}{more}.")

    async def search(
        self,
        query: str,
        limit: int = 5,
        *,
        mode: SearchMode | None = None,
        filters: JsonObject | None = None,
        max_tokens: int | None = None,
        min_relevance: float | None = None,
    ) -> list[Passage]:
        settings = self.settings
        reranker = settings.reranker if isinstance(settings.reranker, RerankerSettings) else None
        if not query.strip() or limit < 1:
            return []
        await self._catch_up()
        text = await self.corrected(query)
        shown = masked(text)  # the embedder and the reranker may be elsewhere
        request = Query(
            text,
            None if shown == HIDDEN else await self._vector(shown),
            max(limit, reranker.candidates if reranker else 0),
            mode or settings.mode,
            filters or {},
            settings.min_relevance if min_relevance is None else min_relevance,
        )
        found = await self._index.search(request)
        if reranker and len(found) > 1:
            found = await rerank(shown, found, reranker, self.context.client)
        return within(found[:limit], settings.max_tokens if max_tokens is None else max_tokens)

    async def candidates(
        self,
        query: str,
        limit: int = 5,
        *,
        mode: SearchMode | None = None,
        filters: JsonObject | None = None,
    ) -> list[Passage]:
        least = CANDIDATE_RELEVANCE if self._is_english else FOREIGN_CANDIDATE_RELEVANCE
        if "min_relevance" in self.settings.model_fields_set:
            least = self.settings.min_relevance
        return await self.search(query, limit, mode=mode, filters=filters, min_relevance=least)

    async def corrected(self, query: str) -> str:
        """As it is searched for. One with a secret stays, since a changed secret is not masked."""
        text = query.strip()[:MAX_QUERY_LENGTH].encode(errors="replace").decode()
        return await self._index.corrected(text) if masked(text) == text else text

    async def missing_words(self, query: str) -> dict[str, bool]:
        """Those that no document has in any spelling, and whether the dictionary has each."""
        await self._catch_up()
        return await self._index.missing_words(await self.corrected(query))

    @property
    def embedder(self) -> Embedder:
        return self._index.embedder

    @property
    def size(self) -> int:
        """How many chunks the last search had to choose from."""
        return self._index.size

    async def contents(self) -> list[JsonObject]:
        """What is indexed, and what could not be."""
        async with self._writing(print_progress(self.name)) as catalog:
            entries = await run_to_end(catalog.entries, ["file", *teaching.ORIGINS])
            sizes = await run_to_end(catalog.sizes)
        return [
            {
                "origin": entry.origin,
                "name": entry.name,
                "chunks": sizes.get(key, 0),
                "problem": entry.problem or None,
            }
            for key, entry in sorted(entries.items())
        ]

    async def taught(self) -> dict[Key, Event]:
        return (await self._current_log()).current

    async def id_for(self, question: str) -> str:
        """That of the answer already taught for a question, or else a new one."""
        wanted = normalised(question)
        for (origin, name), event in (await self.taught()).items():
            if origin == "answer" and normalised(event["blocks"][0]["question"]) == wanted:
                return name
        return uuid.uuid4().hex[:12]

    async def teach(self, event: Event) -> str | None:
        """Store what is taught, and index it. If it could only be stored, return the reason."""
        await (await self._current_log()).record(self.context.bot, event)
        return await self._try_to_index()

    async def _current_log(self) -> teaching.TeachingLog:
        if self._log is None:
            raise Refusal("This bot is being tested or replayed, so it cannot be taught.")
        await self._log.catch_up()
        return self._log

    async def _catch_up(self) -> None:
        if not self._index.is_loaded:
            await self._load()
        if self._log and self._log.store.shared:
            await self._log.catch_up()
        if self._log and self._log.version != self._indexed_version:
            if self._indexing is None or self._indexing.done():
                self._indexing = asyncio.create_task(self._try_to_index())
            await asyncio.wait([self._indexing], timeout=INDEXING_WAIT_SECONDS)

    async def _try_to_index(self) -> str | None:
        try:
            await self._load()
        except BotError as error:
            logger.warning("What %s was taught is not indexed yet. %s", self.name, error)
            return str(error)
        return None

    async def _load(self) -> None:
        async with self._writing(print_progress(self.name), then_load=True) as catalog:
            if not self._index.is_loaded:
                await self._index.check_embedder(catalog, print_progress(self.name))

    @asynccontextmanager
    async def _writing(self, progress: Progress, then_load: bool = False) -> AsyncIterator[Catalog]:
        async with self._index.writing(progress) as catalog:
            await self._choose_embedder(catalog)
            version = await self._index_taught(catalog, progress)
            yield catalog
            if then_load or self._index.is_loaded:
                await self._index.load(catalog, progress)
            self._indexed_version = version

    async def _index_taught(self, catalog: Catalog, progress: Progress) -> int:
        """The log is read under the lock, or a process could index an older version of it."""
        if self._log is None:
            return 0
        await self._log.catch_up()
        version, current = self._log.version, dict(self._log.current)
        known = await run_to_end(catalog.entries, teaching.ORIGINS)
        updates = await run_to_end(list, teaching.updates(current.values(), known, self._chunker))
        if (removed := [key for key in known if key not in current]) or updates:
            await self._index.change(catalog, updates, removed, progress)
        return version

    async def _choose_embedder(self, catalog: Catalog, updates: Iterable[Update] = ()) -> None:
        """By the documents' language. An index that has vectors keeps them."""
        if not self._english_embedder or self.embedder is not self._english_embedder:
            return
        state, languages = await run_to_end(catalog.state), await run_to_end(catalog.languages)
        if languages and state.embedder == self.embedder.identity:
            return
        languages.update(record.language for update in updates for record in update.records or ())
        self._index.embedder = await models.embedder_for(languages, self.context, self.embedder)

    async def _load_reranker(self) -> None:
        wanted = self.settings.reranker
        if isinstance(wanted, str):
            self.reranker = await models.local_reranker(self, wanted, self._is_english)
        elif wanted is True and models.needs_reranker(self):
            self.reranker = await models.local_reranker(self, None, self._is_english)

    async def _vector(self, text: str) -> Vectors | None:
        try:
            vector: Vectors = (await self.embedder.embed_queries([text]))[0]
        except BotError as error:
            logger.warning("%s The search goes by words alone.", error)
            return None
        return vector


def _warn_of(changes: Changes, said: Container[str] = ()) -> None:
    for name, problem in changes.skipped.items():
        if name not in said:
            logger.warning("%s is skipped. %s", name, problem)


def within(passages: list[Passage], max_tokens: int | None) -> list[Passage]:
    if max_tokens is None:
        return passages
    fitting = sum(total <= max_tokens for total in accumulate(p.tokens for p in passages))
    return passages[: max(1, fitting)]


def _shared_embedder(context: Context) -> Embedder:
    """The local one, which all of a bot's bases share."""
    others = (base for base in context.services("knowledge").values() if type(base) is Documents)
    return next((base.embedder for base in others), None) or models.local_embedder(context)
