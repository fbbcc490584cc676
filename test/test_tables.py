from datetime import datetime, timezone

import openpyxl
import pytest

from pig_weight_ros import tables
from pig_weight_ros.errors import InputError
from pig_weight_ros.tables import ANIMAL, DATE, TIME, WEIGHT

NOON = datetime(2026, 3, 14, 12, tzinfo=timezone.utc).timestamp()


def read(path, **options):
    table = tables.read_table(path, [WEIGHT, ANIMAL, DATE, TIME])
    times = tables.read_times(table.find(DATE), table.find(TIME), zone=timezone.utc, **options)
    weights = tables.read_weights(table.require(WEIGHT))
    return list(zip(table.require(ANIMAL).tags(), times, weights.kg, strict=True))


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "animal_id,time,weight_kg\n007,2026-03-14T12:00:00Z,84.5\n",
        "Wiegeliste Süd\r\n\r\nOhrmarke;Datum;Gewicht (kg)\r\n;;\r\n007;14.03.2026;84,5\r\n",
        "sep=\t\nEAR TAG\tDate\tTime\tLive Weight\n007\t3/14/26\t12:00 PM\t84.5 kg\n",
        'Pig, Date, Weight [g]\n007, "March 14, 2026", "84,500"\n',
        "tag|timestamp|weight\n007|1773489600|84500\n",
        'eid,date,lbs\n="007",46095,186.2906\n',
        "id,date,kg,\n007,14-Mar-26,84.500,\nid,date,kg,\n",
        "id,date,kg\n007,2026/03/14 14:00 UTC+2,84.5",
    ],
)
def test_every_spelling_gives_the_same_row(saved, text, encoding):
    assert read(saved(text, encoding)) == [("007", NOON, pytest.approx(84.5))]


def test_a_workbook_keeps_long_and_zero_padded_tags(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Weights")
    for row in (
        ["March"],
        [],
        ["Tag", "Date", "Weight"],
        [982000001088420, datetime(2026, 3, 14), 84.5],
        [7, "14/03/2026", None],
    ):
        sheet.append(row)
    sheet["A5"].number_format = "000"
    book.save(tmp_path / "book.xlsx")
    assert read(tmp_path / "book.xlsx") == [("982000001088420", NOON, 84.5), ("007", NOON, None)]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("7,2026-03-14,heavy", "'heavy' is not a weight"),
        ("7,2026-03-14,inf", "'inf' is not a weight"),
        ("7,2026-03-14,8.4.5", "decimal mark"),
        ("7,2026-03-14,84,5", "4 cells under 3"),
        ("7,03/04/2026,84", "day or the month first"),
        ("7,2026-13-01,84", "is not a date"),
        ("7,14 March,84", "is not a date"),
        ("7,2026-03-14 10:00 CST,84", "is not a date"),
        ("9.82E+14,2026-03-14,84", "lost digits"),
        ('7,2026-03-14,"84\n8,2026-03-14,85', "quote"),
    ],
)
def test_a_doubtful_row_is_refused_with_its_line(saved, row, words):
    with pytest.raises(InputError, match=f"line 4: .*{words}"):
        read(saved(f"tag,date,kg\n\n1,2026-03-14,80\n{row}\n"))


def test_an_iso_tag_loses_its_space(saved):
    assert read(saved("eid,date,kg\n040 000001088420,2026-03-14,80"))[0][0] == "040000001088420"


def test_one_late_date_or_the_option_settles_the_order(saved):
    late = read(saved("tag,date,kg\n1,03/04/2026,80\n1,03/14/2026,80\n"))
    assert [row[1] for row in late] == [NOON - 10 * 86400, NOON]
    assert read(saved("tag,date,kg\n1,04/03/2026,80\n"), day_first=True)[0][1] == late[0][1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no table"),
        ("tag,date,size\n1,2026-03-14,80\n", "'size', none is the weight"),
        ("tag,date,weight kg,weight lb\n1,2026-03-14,80,176\n", "could each be the weight"),
        ("tag,date,weight\n1,2026-03-14,480\n", "too much for kg"),
    ],
)
def test_a_doubtful_table_is_refused(saved, text, words):
    with pytest.raises(InputError, match=words):
        read(saved(text))
