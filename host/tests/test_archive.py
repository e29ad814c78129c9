"""A damaged model archive is refused with a message or trained again, and never served."""

import random
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from bothost import BotError
from bothost._graph.archive import read_archive
from bothost.cli import main
from bothost.testing import open_bot, write_files

RELEASED = Path(__file__).parents[2] / "tests/formats/model-0.1.zip"
BOT = {
    "bot.yml": """
intents: [greet]
responses: {utter_greet: Hello}
rules: [{rule: greet, steps: [intent: greet, action: utter_greet]}]
stories: [{story: greet, steps: [intent: greet, action: utter_greet]}]
"""
}


@pytest.fixture
async def trained():
    async with open_bot(BOT) as bot:
        return bot.project.model_path.read_bytes()


def contents(path):
    archive = read_archive(path)
    manifest = archive.manifest
    return manifest, [archive.files(node) for node in manifest.fingerprints.values()]


def damaged(whole, seed):
    """Each byte of the directory in turn, then runs of bytes in headers and anywhere."""
    chance, directory = random.Random(seed), whole.index(b"PK\x01\x02")
    headers = [at for at in range(len(whole)) if whole.startswith((b"PK\3\4", b"PK\1\2"), at)]
    for at in range(directory, len(whole)):
        yield whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :]
    for at in headers:  # an empty file has a checksum of zero
        yield whole[: at + 16] + bytes(12) + whole[at + 28 :]
    for _ in range(100):
        for at in (chance.choice(headers) + chance.randrange(46), chance.randrange(len(whole))):
            yield whole[:at] + chance.randbytes(n := chance.randint(1, 9)) + whole[at + n :]
        yield whole[:at] + whole[at + chance.choice([1, 50, len(whole)]) :]


@pytest.mark.parametrize("is_released", [False, True])
def test_damage_anywhere_is_refused_or_changes_nothing(tmp_path, trained, is_released):
    path, whole = tmp_path / "model.zip", RELEASED.read_bytes() if is_released else trained
    path.write_bytes(whole)
    expected, refusals = contents(path), []
    for content in damaged(whole, seed=1):
        path.write_bytes(content)
        try:
            assert contents(path) == expected
        except BotError as error:
            refusals.append(str(error))
    assert len(refusals) > 300
    assert all("model.zip is damaged" in refusal for refusal in refusals)


def test_packing_again_is_fine_unless_a_file_is_lost(tmp_path, trained):
    path, copy = tmp_path / "model.zip", tmp_path / "copy.zip"
    path.write_bytes(trained)

    def repack(count):
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED) as new:
            for name in old.namelist()[:count]:
                new.writestr(name, old.read(name))
        return copy

    assert contents(repack(None)) == contents(path)
    with pytest.raises(BotError, match="missing or changed"):
        contents(repack(-1))


@pytest.mark.parametrize("field", [6, 8, 10, 16, 33, 42, 50])
async def test_what_a_bot_does_with_a_damaged_directory(tmp_path, trained, field):
    content = bytearray(trained)
    content[content.index(b"PK\x01\x02") + field] ^= 0x41
    (path := tmp_path / "model.zip").write_bytes(content)
    with pytest.raises(BotError, match="is damaged"):
        async with open_bot(BOT, model=path):
            pass
    async with open_bot(BOT) as bot, bot.serve(enable_api=True) as url:
        http = bot.bot.model.context.http
        async with http.put(f"{url}/model", json={"model_file": str(path)}) as response:
            assert (response.status, "is damaged" in await response.text()) == (400, True)
        await bot.expect("/greet", "Hello")


def test_training_replaces_a_damaged_archive(tmp_path):
    folder, path = str(write_files(tmp_path, BOT)), tmp_path / ".bothost/model.zip"
    assert CliRunner().invoke(main, ["train", folder]).exit_code == 0
    whole, expected = path.read_bytes(), contents(path)
    for content in random.Random(2).sample([*damaged(whole, seed=2)], 12):
        path.write_bytes(content)
        assert CliRunner().invoke(main, ["train", folder]).exit_code == 0
        assert contents(path) == expected
