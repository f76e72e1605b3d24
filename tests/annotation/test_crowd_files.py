"""Results as Mechanical Turk and Toloka write them."""

import io
import os
import subprocess
import sys

import pytest

from annotation.votefile import read_votes
from newsroom.tables.writing import csv_bytes
from ranking.errors import Refusal

MTURK = ["WorkerId", "AssignmentStatus", "Input.question", "Input.src"]


def read(header, rows, columns=None):
    table, votes = read_votes(io.BytesIO(csv_bytes(header, rows)), "batch.csv", columns)
    return [(vote.item, vote.worker, vote.yes) for vote in votes], table.summary


@pytest.mark.parametrize(
    ("header", "yes", "no"),
    [
        (["Answer.category.label"], ["Yes"], ["No"]),
        (["Answer.comment", "Answer.print"], ["Nice", "1"], ["", "0"]),
        (["Answer.no.on", "Answer.yes.on"], ["false", "true"], ["true", "false"]),
        (["Answer.taskAnswers"], ['[{"print": {"no": false, "yes": true}}]'], ['[{"print": {"label": "No"}}]']),
    ],
)
def test_mechanical_turks_answers_count_unless_rejected(header, yes, no):
    rows = [["W1", "Approved", "Print?", "a.jpg", *yes], ["W2", "Submitted", "Print?", "a.jpg", *no]]
    rows += [
        ["W3", "Rejected", "Print?", "a.jpg", *["junk"] * len(yes)],
        ["W4", "Submitted", "Print?", "a.jpg", *yes, "Fast"],
    ]
    votes, summary = read([*MTURK, *header, "Reject"], rows)
    assert votes == [("a.jpg", "W1", True), ("a.jpg", "W2", False)]
    assert summary.startswith("Read as UTF-8. Left out as rejected work: 2.")


def test_tolokas_answers_count_unless_rejected():
    header = ["INPUT:image", "OUTPUT:result", "GOLDEN:result", "ASSIGNMENT:worker_id", "ASSIGNMENT:status"]
    rows = [["a.jpg", "true", "", "w1", "APPROVED"], [], ["a.jpg", "true", "", "w2", "REJECTED"]]
    assert read(header, rows)[0] == [("a.jpg", "w1", True)]


def test_of_two_questions_the_user_names_one():
    header, rows = ["item", "worker", "Answer.sharp", "Answer.print"], [["a", "w", "yes", "no"]]
    with pytest.raises(Refusal, match="“Answer.sharp”, “Answer.print”.*--column answer=HEADING"):
        read(header, rows)
    assert read(header, rows, {"answer": "answer.print"})[0] == [("a", "w", False)]


def test_consensus_prints_any_name_in_an_ascii_locale(tmp_path):
    (tmp_path / "v.csv").write_text("item,worker,ok\nKöln,w,1\n", "cp1252")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "newsroom", "consensus", tmp_path / "v.csv", "--column", "answer=ok"]
    done = subprocess.run(command, env=os.environ | locale, capture_output=True, check=True)
    assert "Köln,1," in done.stdout.decode() and b"Read as Windows-1252." in done.stderr
