"""Figures for Prometheus."""

import asyncio
import os
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from aiohttp import web
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.registry import Collector

from bothost import Bot, Turn
from bothost.channel import Api
from bothost.errors import Refusal
from bothost.jsonio import JsonObject
from bothost.services.chat import USAGE
from bothost_channels.manage.workers import family

ASKED = "channels.metrics_asked"
TOLD = "channels.metrics_told"
GATHER_SECONDS = 2.0
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
FALLBACK_ACTIONS = ("action_default_fallback", "action_two_stage_fallback")
FALLBACK_INTENT = "nlu_fallback"


class MetricsApi(Api):
    def prepare(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Callable[..., Counter]:
            return cache(Counter(f"bothost_{name}", meaning, labels, registry=registry).labels)

        self._turns = counter("turns", "Turns that were stored.", "channel")
        self._choices = counter("policy_choices", "Actions that a policy chose.", "policy")
        self._fallbacks = counter("fallbacks", "Fallback intents and actions.", "kind")
        self._tokens = counter("llm_tokens", "Tokens of chat models.", "model", "direction")
        self._errors = counter("errors", "Turns in which a part failed.", "part")
        self._refusals = counter("refusals", "Requests and frames that were refused.", "status")
        seconds = Histogram(
            "bothost_turn_seconds", "A turn's time.", ["stage"], registry=registry, buckets=BUCKETS
        )
        self._seconds = cache(seconds.labels)
        ProcessCollector(registry=registry)
        self._scrapes: dict[str, asyncio.Queue[list[JsonObject]]] = {}

    async def start(self) -> None:
        self._bot = bot = self.context.bot
        bot.observers.append(self._observe)
        bot.subscribers |= {ASKED: self._tell, TOLD: self._hear}

    async def stop(self) -> None:
        self._bot.observers.remove(self._observe)

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        return [web.get("/metrics", self._scrape)]

    def _observe(self, turn: Turn) -> None:
        for usage in (event for event in turn.remarks if event["event"] == USAGE):
            for direction in ("input", "output"):
                self._tokens(usage["model"], direction).inc(usage[f"{direction}_tokens"])
        if not (turn.message or "choose" in turn.seconds):
            return  # only events that were posted, which say nothing of how the bot is doing
        self._turns(turn.channel or "none").inc()
        for stage, seconds in [*turn.seconds.items(), ("total", sum(turn.seconds.values()))]:
            self._seconds(stage).observe(seconds)
        for event in turn.new_events:
            match event:
                case {"event": "action", "name": name}:
                    if policy := event.get("policy"):
                        self._choices(policy).inc()
                    if name in FALLBACK_ACTIONS:
                        self._fallbacks(name).inc()
                case {"event": "user", "parse_data": {"intent": {"name": name}}}:
                    if name == FALLBACK_INTENT:
                        self._fallbacks(name).inc()
                case {"event": "core_dst.failure", "name": name}:
                    self._errors(name).inc()

    async def _scrape(self, request: web.Request) -> web.Response:
        figures = self._figures()
        if others := self.context.connections.workers - 1:
            figures += await self._gather(others)
        body = generate_latest(_Merged(figures))
        return web.Response(body=body, headers={"Content-Type": "text/plain; version=0.0.4"})

    def _figures(self) -> list[JsonObject]:
        """Each worker has its own series, so that a restart of one is a plain counter reset."""
        while self._bot.refusals:
            status, count = self._bot.refusals.popitem()
            self._refusals(status).inc(count)
        worker = {"worker": str(os.getpid())} if self.context.connections.workers > 1 else {}
        return [
            {
                "about": [metric.name, metric.documentation, metric.type],
                "samples": [
                    [sample.name, sample.labels | worker, sample.value]
                    for sample in metric.samples
                    if not sample.name.endswith("_created")
                ],
            }
            for metric in self._registry.collect()
        ]

    async def _gather(self, others: int) -> list[JsonObject]:
        """The workers share one port, so the one that is scraped asks the rest."""
        scrape, figures = uuid.uuid4().hex, []
        answers = self._scrapes[scrape] = asyncio.Queue()
        try:
            with suppress(TimeoutError, Refusal):
                async with asyncio.timeout(GATHER_SECONDS):
                    await self._bot.broadcast(ASKED, {"scrape": scrape, "family": family()})
                    for _ in range(others):
                        figures += await answers.get()
        finally:
            del self._scrapes[scrape]
        return figures

    async def _tell(self, notice: JsonObject) -> None:
        if notice["family"] == family() and notice["scrape"] not in self._scrapes:
            await self._bot.broadcast(TOLD, {**notice, "figures": self._figures()})

    async def _hear(self, notice: JsonObject) -> None:
        if answers := self._scrapes.get(notice["scrape"]):
            answers.put_nowait(notice["figures"])


class _Merged(Collector):
    def __init__(self, figures: list[JsonObject]) -> None:
        self._figures = figures

    def collect(self) -> Iterable[Metric]:
        metrics: dict[str, Metric] = {}
        for figure in self._figures:
            metric = metrics.setdefault(figure["about"][0], Metric(*figure["about"]))
            for sample in figure["samples"]:
                metric.add_sample(*sample)
        return metrics.values()
