import io
import json
import random
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest

from newsroom.tables import limits, read_table
from newsroom.tables.writing import csv_bytes
from ranking.errors import Refusal

NAMES = {"item": ("article",), "views": ("page views",), "date": ()}


def read(content, name="t.csv", required=("item",), **options):
    data = content.encode() if isinstance(content, str) else content
    return read_table(io.BytesIO(data), name, NAMES, required, **options)


def column(field, values):
    return read(csv_bytes(["item", field], [["a", value] for value in values]))


def workbook(rows, far_cell=None):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    if far_cell:
        sheet[far_cell] = 1
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "item,views\na,1200\nb,7\n",
        "\ufeffArticle;Page Views\r\na;1.200\r\n;\r\nb;7",
        "Weekly report\nDate\tMonday\n\nVIEWS\tItem \r1 200\ta\r7\tb\r",
        'sep=|\nitem|views|\n"a" |1,200|\nitem|views|\nb|7|\n',
        '```csv\nitem, views\na, "1,200"\n   \nb, 7.0\n```\n',
        '{"item": "a", "views": 1200}\n\n{"Views": 7.0, "Item": "b", "more": {"x": [1]}}\n',
        workbook([["Report"], [], [None, "Article", "Views"], [None, "a", 1200], [], [None, "b", "7"]]),
    ],
    ids=["clean", "semicolons", "title", "sep-line", "pasted", "jsonl", "xlsx"],
)
def test_a_file_reads_the_same_however_it_was_saved(content):
    table = read(content)
    assert (table.texts("item"), table.counts("views"), table.dates("date")) == (["a", "b"], [1200, 7], [None, None])


def test_a_header_of_unknown_names_is_found_by_its_shape():
    table = read("Report\nDate;Monday\n\nStück;Leser;Tags\n1;2;a|b|c|d|e\n3;4;f\n", required=())
    assert (table.header, len(table)) == (["Stück", "Leser", "Tags"], 2)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1,234", "12,34,567", "n/a", ""], [1234, 1234567, None, None]),
        (["1.234", "5.000", "1.234.567,00"], [1234, 5000, 1234567]),
        (["12.000", "1234.000"], [12, 1234]),
        (
            ["1\u202f234", "1'234", "１２", "1.2K", "3,5 M", "3.087E+03", "2.500"],
            [1234, 1234, 12, 1200, 3500000, 3087, 2500],
        ),
    ],
)
def test_counts_are_read_a_column_at_a_time(values, expected):
    assert column("views", values).counts("views") == expected


@pytest.mark.parametrize("value", ["5.000", "1.5", "-3", "many", "1e99", "1,2,3", ".", "#DIV/0!", "9" * 5000])
def test_a_doubtful_count_is_refused_by_row_and_value(value):
    with pytest.raises(Refusal, match=f"row 2: “{value[:20]}.* under “views”"):
        column("views", [value]).counts("views")


def test_a_typed_fraction_is_never_taken_for_thousands():
    with pytest.raises(Refusal, match="not a whole number"):
        read(workbook([["item", "views"], ["a", 1.234]])).counts("views")


@pytest.mark.parametrize(
    "value",
    [
        *("2012-10-25T21:00:00Z", "2012-10-26 02:30+05:30", "25.10.2012 21:00", "10/25/12 9:00 PM", "2012/10/25 21:00"),
        *("Thu Oct 25 21:00:00 +0000 2012", "25 October 2012, 17:00 EDT", "Oct 25, 2012 23:00 GMT+2"),
        *("1351198800", "1351198800000", "41207.875"),
    ],
)
def test_dates_are_read_in_their_usual_spellings(value):
    assert column("date", [value]).dates("date") == [datetime(2012, 10, 25, 21, tzinfo=UTC)]


def test_the_order_of_day_and_month_comes_from_the_column_or_the_caller():
    assert column("date", ["01/02/2024", "13/02/2024"]).dates("date")[0].month == 2
    assert column("date", ["01/02/2024", "02/13/2024"]).dates("date")[0].month == 1
    assert column("date", ["01/02/2024"]).dates("date", day_first=True)[0].month == 2


@pytest.mark.parametrize(
    "value", ["01/02/2024", "Thu 01/02/2024", "31/02/2024", "7", "May", "12:30", "2024-01-31 9:00 IST"]
)
def test_a_doubtful_date_is_refused_with_the_fix(value):
    with pytest.raises(Refusal, match="row 2: .*write dates as"):
        column("date", [value]).dates("date")


def test_a_bad_row_costs_only_itself_when_not_strict():
    table = read('item,views\n"a,1\nb,2\nc,1,200\n"d\ne",x\nf,3\n', strict=False)
    assert table.counts("views") == [None, 2, None, None, 3]
    assert sorted(str(fault).split(":")[0] for fault in table.faults.values()) == [f"t.csv, row {n}" for n in (2, 4, 5)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "is empty"),
        ("a,b\n1,2\n", "no “item” column"),
        (b"PK\x03\x04 cut short", "damaged"),
        (workbook([["item"]], far_cell="ZZ1000000"), "more than 30,000,000 cells"),
        ("item\n" + "x" * (limits.LINE_LENGTH + 1), "has a line of more than"),
        ("item" + "\n" * (limits.ROWS + 2), "more than 2,000,000 rows"),
        ('{"item": ' + "[" * 50_000, "nested more than"),
        (json.dumps({"item": "a"} | {f"k{n}": 1 for n in range(3000)}), "more than 1,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "file",
)
def test_an_unreadable_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('<row r="900000">' + "<c><v>1</v></c>" * 900 + "</row>", "30,000,000 cells"),
        ('<row><c t="s"><v>0</v></c></row>' * 20_000, "expands to more than"),
    ],
    ids=["unaddressed-cells", "shared-text"],
)
def test_a_small_workbook_that_would_fill_the_memory_is_refused(rows, cause):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 32_000}</t></si></sst>")
        archive.writestr("xl/worksheets/sheet1.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")
    with pytest.raises(Refusal, match=cause):
        read(saved.getvalue())


def test_written_text_is_never_a_formula_and_reads_back_as_it_was():
    chance = random.Random(0)
    texts = ["".join(chance.choices("=+-@'\",;\n\r\t aé1", k=chance.randint(1, 6))).strip() for _ in range(2000)]
    table = column("date", texts)
    assert table.texts("date") == texts
    assert not [row for row in table.rows if row[1].startswith(("=", "+", "@", "-a"))]
