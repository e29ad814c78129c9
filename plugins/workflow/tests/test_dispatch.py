import asyncio
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bothost import BotError
from bothost_workflow.dispatch import new_flow
from bothost_workflow.formats import read_export
from bothost_workflow.run import Budget, Halt
from bothost_workflow.scope import Scope

OUTLETS = ["", ":a", ":b", ":error"]
seeded = settings(max_examples=150, deadline=None, derandomize=True, database=None)


@st.composite
def graphs(draw, acyclic):
    """For each node, what it does and how long it takes; and the edges."""
    size = draw(st.integers(1, 9))
    habit = st.tuples(st.sampled_from([None, "a", "b", "fail"]), st.integers(0, 3))
    habits = draw(st.lists(habit, min_size=size, max_size=size))
    node = st.integers(0, size - 1)
    edges = draw(st.lists(st.tuples(node, st.sampled_from(OUTLETS), node), max_size=20))
    if acyclic:
        edges = [(min(s, t), outlet, max(s, t)) for s, outlet, t in edges if s != t]
    return habits, edges + [(n - 1, "", n) for n in range(1, size) if draw(st.booleans())]


async def dispatch(export, habits, edges):
    built, ran = export(), []
    for number in range(len(habits)):
        built.add(str(number), "step", fields={"catchError": True})
    built.link("start", "0")
    for source, outlet, target in edges:
        built.link(f"{source}{outlet}", str(target))

    async def step(call):
        choice, ticks = habits[int(call.node.id)]
        for _ in range(ticks):
            await asyncio.sleep(0)
        ran.append(int(call.node.id))
        if choice == "fail":
            raise BotError("As planned.")
        call.branch = choice

    graph = read_export(built.data)
    for node in graph.nodes.values():
        node.handler = step if node.type == "step" else None
    turn = SimpleNamespace(conversation_id="c")
    run = SimpleNamespace(
        total_budget=Budget(999),
        before_node=None,
        has_effects=True,
        has_set_variables=False,
        has_model_failed=False,
        caller=None,
        is_debug=False,
        name="test",
        turn=turn,
    )
    try:
        await new_flow(Scope(run, graph, "", [], []), Budget(60)).execute(graph.entries)
    except Halt as halt:
        assert "budget of 60 steps" in str(halt)
    return ran


def evaluate_in_order(habits, edges):
    has_run = {0: True}
    for node in range(1, len(habits)):
        incoming = [(source, outlet) for source, outlet, target in edges if target == node]
        if incoming and all(source in has_run for source, _ in incoming):
            has_run[node] = any(has_run[s] and takes(habits[s][0], o) for s, o in incoming)
    return [node for node in has_run if has_run[node]]


def takes(choice, outlet):
    if choice == "fail" or outlet == ":error":
        return choice == "fail" and outlet == ":error"
    return choice is None or outlet in ("", f":{choice}")


@seeded
@given(graphs(acyclic=True))
def test_agrees_with_a_topological_evaluation(export, graph):
    ran = asyncio.run(dispatch(export, *graph))
    assert sorted(ran) == evaluate_in_order(*graph)
    assert all(ran.index(s) < ran.index(t) for s, _, t in graph[1] if s in ran and t in ran)


@seeded
@given(graphs(acyclic=False))
def test_ends_on_any_graph(export, graph):
    assert len(asyncio.run(asyncio.wait_for(dispatch(export, *graph), 5))) < 60


async def test_a_cycle_with_several_return_edges(start):
    bot = await start("""
variables: {n: 0}
steps:
  - {id: count, js: "function main({n}) { return {n: n + 1} }", with: {n: "{{n}}"}}
  - set: {n: "{{count.n}}"}
  - if: n equalTo 1
    then: [{say: first}, {goto: count}]
  - if: n lessThan 4
    then: [{say: "again {{n}}"}, {goto: count}]
  - say: done
""")
    assert await bot.say("go") == ["first\nagain 2\nagain 3\ndone"]


async def test_an_endless_cycle_says_that_its_budget_is_spent(start):
    bot = await start("steps: [{id: again, text: x}, {goto: again}]", max_steps=30)
    assert await bot.say("go") == ["The workflow was stopped: it used up its budget of 30 steps."]


async def test_a_text_that_doubles_for_ever_is_stopped(start, connect):
    bot = await start("variables: {t: x}\nsteps: [{id: a, set: {t: '{{t}}{{t}}'}}, {goto: a}]")
    assert "grew beyond" in (await (await connect(bot)).ask("go"))["error"]


async def test_branches_run_side_by_side_and_a_plugin_adds_a_node(start):
    from bothost import hookimpl

    barrier = asyncio.Barrier(2)

    async def meet(call):
        await asyncio.wait_for(barrier.wait(), 2)
        return {"text": call.text("word").upper()}

    class Plugin:
        @hookimpl
        def register_workflow_nodes(self):
            return {"meet": meet}

    flow = """
steps:
  - parallel:
      - [{node: meet, id: a, with: {word: left}}]
      - [{node: meet, id: b, with: {word: right}}]
  - say: "{{a.text}} {{b.text}}"
"""
    assert await (await start(flow, extra={"meet": Plugin()})).say("go") == ["LEFT RIGHT"]


@pytest.mark.parametrize(
    ("fields", "replies"),
    [
        ({"catchError": True}, ["caught Error: no"]),
        ({"catchError": False}, ["Sorry, a step of this workflow failed."]),
        ({}, ['on {"message":"Error: no"}']),
    ],
)
async def test_error_edges(start, export, fields, replies):
    flow = export().add("js", "code", "start", fields, code="function main() { throw Error('no') }")
    flow.add("on", "answerNode", "js", text="on {{$js.error$}}")
    flow.add("caught", "answerNode", "js:error", text="caught {{$js.system_error_text$}}")
    assert await (await start(flow.data)).say("go") == replies
