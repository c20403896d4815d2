"""Known answers that are given as edits to an exercise's solution."""

import pytest

import lab
from lab.teaching import answers, scaffold

EDITS = """
[right_1]
edits = [["len(", "0 + len("], ["0 + ", "0 + 0 + "]]

[wrong_1]
expect = "개수"
edits = [['''
        return len(params["items"])
''', '''
        return 3  # 셋
''']]
"""


@pytest.fixture
def read(own_workspace):
    """The answers to a new exercise, given the bytes of its edits.toml."""
    scaffold.new_lesson(own_workspace, "20_ours")
    scaffold.new_exercise(own_workspace, "count")
    folder = own_workspace.root / "notebooks/exercises/count"
    (known := own_workspace.root / answers.FOLDER / "count").mkdir(parents=True)
    (known / "wrong_2.py").write_bytes(on_windows(b"# expect: other words\nx = 1\n"))

    def read(content, saved_as=bytes):
        (known / answers.EDITS).write_bytes(saved_as(content))
        (folder / "solution.py").write_bytes(saved_as((folder / "solution.py").read_bytes()))
        return answers.of_exercise(own_workspace, folder)

    return read


def on_windows(content):
    return b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")


@pytest.mark.parametrize("saved_as", [bytes, on_windows])
def test_edits_apply_in_order_and_stand_beside_whole_files(read, saved_as):
    found = read(EDITS.encode(), saved_as)
    assert [(str(answer), answer.should_pass, answer.expect) for answer in found] == [
        ("count/starter.py", False, ""),
        ("count/solution.py", True, ""),
        ("count/right_1", True, ""),
        ("count/wrong_1", False, "개수"),
        ("count/wrong_2.py", False, "other words"),
    ]
    solution = found[1].code.decode("utf-8-sig").replace("\r\n", "\n")
    assert found[2].code.decode() == solution.replace("len(", "0 + 0 + len(")
    assert found[3].code.decode() == solution.replace('len(params["items"])', "3  # 셋")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"[wrong_1]\nedits = [['size(', '']]", r"\[wrong_1\] in .*edits.toml matches 0 places"),
        (b"[wrong_1]\nedits = [['items', '']]", r"matches [2-9] places"),
        (b"[wrong_1]\nedits = ['len(', '']", "wrong_1.edits.0: "),
        (b"[wrong_1]\nedits = []", "wrong_1.edits: "),
        (b"[wrong_1]\nexpcet = 'a'\nedits = [['len(', '']]", "wrong_1.expcet: "),
        (b"edits = [['len(', '']]", "edits.toml cannot be read"),
        (b"[wrong_1]\nedits = [[len]]", "line 2"),
        (EDITS.encode("cp949"), "Save it as UTF-8"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(read, content, words):
    with pytest.raises(lab.BadInput, match=words):
        read(content)
