import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bothost.documents import DocumentError, expand_variables, locate, read_yaml, yaml_text


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("yaml") / "a.yml"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_yaml(path, "a.yml")

    return read


def test_scalars_follow_yaml_1_2(read):
    found = read("a: [yes, no, on, 22:30, 010, 0x1f, 1e3, True, ~, '1', 2001-01-01]")["a"]
    assert found == ["yes", "no", "on", "22:30", 10, 31, 1000.0, True, None, "1", "2001-01-01"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_marks_and_line_endings_make_no_difference(read, encoding):
    document = read("a: |\r\n  é\r\n  b\r\nc:\r\n- 1\r\n".encode(encoding))
    assert document == {"a": "é\nb\n", "c": [1]}
    assert str(locate(document, "c", 0)) == "a.yml:5"


def test_anchors_merges_and_escaped_emoji(read):
    document = read('a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}\nc: "\\ud83d\\ude00"')
    assert (document["b"], document["c"]) == ({"p": 1, "q": 3}, "😀")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(st.characters(codec="utf-8")),
        lambda inner: st.lists(inner) | st.dictionaries(st.text("abé: #", max_size=5), inner),
        max_leaves=10,
    )
)
def test_json_and_written_yaml_read_as_themselves(read, value):
    assert read(json.dumps({"a": value})) == {"a": value}
    assert read(yaml_text({"a": value, "b": ["1e3", "089"]})) == {"a": value, "b": ["1e3", "089"]}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("a: 1\nb: 2\na: 3", "a.yml:3: 'a' is already on line 1"),
        ("a:\n\t- b", "a.yml:2: This is not valid YAML"),
        ("a: 1\ntext: {name} hello", "a.yml:2: This is not valid YAML"),
        ("a: 1\n---\nb: 2", "a.yml:2: A second document"),
        ("a:\n- text:\xa0Hello", "a.yml:2: This key has a no-break space"),
        ("- a", "should hold 'key: value'"),
        ("a: 1\nb: é x".encode("latin-1"), "a.yml:2: .* Save the file as UTF-8"),
        ("a: " + "[" * 200 + "]" * 200, "nested more than 100"),
        (BOMB, "Aliases expand to over"),
    ],
    ids=range(9),
)
def test_bad_files_are_explained(read, content, complaint):
    with pytest.raises(DocumentError, match=complaint):
        read(content)


def test_variables(read, monkeypatch):
    monkeypatch.setenv("SET", "a: ${b}")
    assert expand_variables(read("a: ['x${SET}']")) == {"a": ["xa: ${b}"]}
    with pytest.raises(DocumentError, match=r"a\.yml:2: The environment variable UNSET is not set"):
        expand_variables(read("a: 1\nb: ${UNSET}"))
