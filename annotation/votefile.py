"""Reading files of votes and of grades. No database."""

from dataclasses import dataclass
from typing import IO

from annotation.tally import TOP_GRADE
from newsroom.tables import Table, read_table
from newsroom.tables.table import NOT_KNOWN, quote
from ranking.errors import Refusal

ITEM = ("item_id", "picture", "image", "file", "image_url", "input.image_url", "task", "task_id", "question")
VOTE_COLUMNS = {
    "item": ITEM,
    "worker": ("annotator", "worker_id", "annotator_id", "voter", "rater", "user"),
    "answer": ("vote", "label", "response", "choice"),
}
GRADE_COLUMNS = {"item": ITEM, "grade": ()}
ANSWERS: dict[str, bool | None] = {
    **dict.fromkeys(["1", "yes", "y", "true", "t"], True),
    **dict.fromkeys(["0", "no", "n", "false", "f"], False),
    **dict.fromkeys(["skip", "skipped", *NOT_KNOWN]),
}
MAX_NAME = 200


@dataclass(frozen=True, slots=True)
class VoteRow:
    index: int  # in the table
    item: str
    worker: str
    yes: bool


def read_votes(stream: IO[bytes], name: str) -> tuple[Table, list[VoteRow]]:
    """Each worker's one answer on each item. Skips are left out."""
    table = read_table(stream, name, VOTE_COLUMNS, required=VOTE_COLUMNS)
    votes: dict[tuple[str, str], VoteRow] = {}
    for index, (item, worker, answer) in enumerate(zip(*map(table.texts, VOTE_COLUMNS), strict=True)):
        spelled = answer.lower() if _number(answer) not in (0, 1) else str(int(_number(answer)))
        if spelled not in ANSWERS:
            raise table.refusal(index, f"{quote(answer)} is not an answer; write 1 or 0, yes or no, or skip")
        yes = ANSWERS[spelled]
        if yes is None:
            continue
        if not item or not worker:
            raise table.refusal(index, f"the {'worker' if item else 'item'} is missing")
        if len(worker) > MAX_NAME:
            raise table.refusal(index, f"the worker's name is longer than {MAX_NAME} characters")
        first = votes.setdefault((item, worker), VoteRow(index, item, worker, yes))
        if first.yes != yes:
            where = f"on {quote(item)} in row {table.numbers[first.index]}"
            raise table.refusal(index, f"{quote(worker)} gave the opposite answer {where}; keep one of the two")
    if not votes:
        raise Refusal(f"{name} holds no votes.")
    return table, list(votes.values())


def read_grades(stream: IO[bytes], name: str) -> tuple[Table, list[tuple[int, str, float]]]:
    """The index, item and grade of each row that has a grade."""
    table = read_table(stream, name, GRADE_COLUMNS, required=GRADE_COLUMNS)
    grades = []
    for index, (item, grade) in enumerate(zip(*map(table.texts, GRADE_COLUMNS), strict=True)):
        if grade.lower() in NOT_KNOWN:
            continue
        if not 0 <= _number(grade) <= TOP_GRADE:
            raise table.refusal(index, f"{quote(grade)} is not a grade; write a number from 0 to {TOP_GRADE}")
        grades.append((index, item, _number(grade)))
    if not grades:
        raise Refusal(f"{name} holds no grades.")
    return table, grades


def _number(text: str) -> float:
    """No answer or grade reaches a thousand, so a comma can only be a decimal mark."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return float("nan")
