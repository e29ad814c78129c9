"""A model that a released version trained must serve in every later one.

The files in `formats` never change. When what a node stores does, add a new one beside them:

    python tests/test_formats.py 0.2
"""

import asyncio
import shutil
import sys
from pathlib import Path

import pytest

from bothost.testing import open_bot

FORMATS = Path(__file__).with_name("formats")
BOT = """
pipeline:
- {name: Encoder, enabled: false}
- name: WhitespaceTokenizer
- name: RegexFeaturizer
- name: KeywordIntentClassifier
- name: DIETClassifier
- name: RegexEntityExtractor
- name: EntitySynonymMapper
- name: ResponseSelector
policies: [name: RulePolicy, name: MemoizationPolicy, name: TEDPolicy]
intents: [order, inform, faq, thank]
entities: [drink, table]
slots:
  drink: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: drink}]}
  table: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: table}]}
forms: {order_form: {required_slots: [drink, table]}}
responses:
  utter_ask_drink: [text: "Which drink?"]
  utter_ask_table: [text: "Which table?"]
  utter_done: [text: "One {drink} for {table}."]
  utter_welcome: [text: You are welcome.]
  utter_faq/hours: [text: From 9 to 5.]
  utter_faq/wifi: [text: Ask at the bar.]
nlu:
- intent: order
  examples: |
    - I would like a [tea](drink)
    - I would like a [coffee](drink)
    - bring me an [espresso](drink:coffee)
- intent: inform
  examples: |
    - we sit at [T1](table)
    - we sit at [T22](table)
- {intent: faq/hours, examples: "- when are you open\\n- what are your opening hours"}
- {intent: faq/wifi, examples: "- is there wifi\\n- what is the wifi password"}
- {intent: thank, examples: "- thanks\\n- thank you"}
- {regex: table, examples: "- T[0-9]+"}
rules:
- {rule: begin, steps: [intent: order, action: order_form, active_loop: order_form]}
- rule: end
  condition: [active_loop: order_form]
  steps: [action: order_form, active_loop: null, action: utter_done]
- {rule: faq, steps: [intent: faq, action: utter_faq]}
stories:
- {story: thanks, steps: [intent: thank, action: utter_welcome]}
"""


@pytest.mark.parametrize("archive", sorted(FORMATS.glob("*.zip")), ids=lambda path: path.stem)
async def test_a_stored_model_serves_without_its_sources(archive):
    async with open_bot({"bot.yml": ""}, model=archive) as bot:
        await bot.expect("thanks a lot", "You are welcome.")
        await bot.expect("bring me an espresso", "Which table?")
        await bot.expect("we sit at T7", "One coffee for T7.")
        await bot.expect("do you have wifi", "Ask at the bar.")
        await bot.expect("thank you", "You are welcome.")


async def write_archive(version):
    async with open_bot({"bot.yml": BOT}) as bot:
        shutil.copyfile(bot.project.model_path, FORMATS / f"model-{version}.zip")


if __name__ == "__main__":
    asyncio.run(write_archive(*sys.argv[1:]))
