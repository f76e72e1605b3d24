"""Reading files of votes and of grades. No database."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from annotation.tally import TOP_GRADE
from newsroom.tables import Table, read_table
from newsroom.tables.header import Matcher, fold
from newsroom.tables.table import NOT_KNOWN, quote
from ranking.errors import Refusal

ITEM = ("item_id", "picture", "image", "file", "image_url", "input.image_url", "task", "task_id", "question")
# Mechanical Turk and Toloka put a prefix before the names that a task's author chose.
INPUTS = ("input.item", "input.image", "input.file", "input.url", "input.picture", "input.photo", "input.*", "input:*")
VOTE_COLUMNS = {
    "item": (*ITEM, *INPUTS),
    "worker": ("annotator", "worker_id", "annotator_id", "voter", "rater", "user", "assignment:worker_id"),
    "answer": ("vote", "label", "response", "choice", "answer.*", "output:*"),
    "status": ("assignment status",),
    "reject": (),  # where a requester marks work before sending the file back to Mechanical Turk
}
REQUIRED = ("item", "worker", "answer")
UNACCEPTED = {"rejected", "expired", "skipped"}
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


def read_votes(stream: IO[bytes], name: str, columns: Mapping[str, str] | None = None) -> tuple[Table, list[VoteRow]]:
    """Each worker's one answer on each item, without skips and rejected work. `columns` gives headings for fields."""
    table = read_table(stream, name, VOTE_COLUMNS, required=REQUIRED, chosen=columns)
    marks = zip(table.texts("status"), table.flags("reject"), strict=True)
    rejected = {index for index, (status, marked) in enumerate(marks) if marked or status.lower() in UNACCEPTED}
    if rejected:
        table.notes.append(f"Left out as rejected work: {len(rejected):,}.")
    for field, fits in (("item", _are_items), ("answer", _are_answers)):
        if field not in (columns or {}):
            _settle(table, field, fits, rejected)
    votes: dict[tuple[str, str], VoteRow] = {}
    for index, (item, worker, answer) in enumerate(zip(*map(table.texts, REQUIRED), strict=True)):
        if index in rejected:
            continue
        spelled = _spelling(answer)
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
        raise Refusal(f"{name} holds no votes{' but rejected ones' if rejected else ''}.")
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


def _settle(table: Table, field: str, fits: Callable[[set[str]], bool], rejected: set[int]) -> None:
    """Of several columns with the field's prefix, such as Answer.label and Answer.comment, take the one that fits."""
    matcher, first = Matcher(VOTE_COLUMNS, ()), table.columns[field]
    family = matcher.family(field, table.header)
    if len(family) < 2 or first not in family or fold(table.header[first]) in matcher.names[field]:
        return
    fitting = []
    for place in family:
        table.columns[field] = place
        if fits({cell for index, cell in enumerate(table.texts(field)) if index not in rejected}):
            fitting.append(place)
    # Radio buttons have a column each.
    if len(fitting) == 2 and any(re.search(r"[._]no(\.on)?$", table.header[n], re.IGNORECASE) for n in fitting):
        fitting = [n for n in fitting if re.search(r"[._]yes(\.on)?$", table.header[n], re.IGNORECASE)]
    if len(fitting) != 1:
        headings = ", ".join(quote(table.header[place]) for place in (fitting or family)[:12])
        fix = f"head the right one “{field}”, or give the command --column {field}=HEADING"
        raise Refusal(f"{table.name} has several columns that could hold the {field} ({headings}): {fix}.")
    table.columns[field] = fitting[0]
    table.notes.append(f"The {field} is taken from {quote(table.header[fitting[0]])}.")


def _are_items(cells: set[str]) -> bool:
    return all(re.search(r"://|\.\w{3,4}$|[0-9a-f]{64}", cell) for cell in cells - {""}) and any(cells)


def _are_answers(cells: set[str]) -> bool:
    spellings = set(map(_spelling, cells))
    return spellings <= ANSWERS.keys() and any(ANSWERS[spelled] is not None for spelled in spellings)


def _spelling(answer: str) -> str:
    """An answer as ANSWERS has it, if it does."""
    if answer.startswith(("[{", "{")):
        with suppress(ValueError, RecursionError):
            answer = str(_form_value(json.loads(answer)))
    return str(int(_number(answer))) if _number(answer) in (0, 1) else answer.lower()


def _form_value(form: Any) -> Any:
    """Mechanical Turk can give a whole form as JSON, such as [{"category": {"label": "Yes"}}]."""
    if isinstance(form, dict):
        if buttons := [value for key, value in form.items() if key.lower() == "yes"]:
            return buttons[0] if any(form.values()) else "skip"
        form = list(form.values())
    return _form_value(form[0]) if isinstance(form, list) and len(form) == 1 else form


def _number(text: str) -> float:
    """No answer or grade reaches a thousand, so a comma can only be a decimal mark."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return float("nan")
