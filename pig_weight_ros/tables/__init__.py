"""The one reader of people's tables: CSV and XLSX, as spreadsheets and farm software save them."""

from pig_weight_ros.tables.headings import ANIMAL, DATE, PASSAGE, PEN, TIME, WEIGHT, Heading
from pig_weight_ros.tables.table import Column, Table, read_table
from pig_weight_ros.tables.times import read_times
from pig_weight_ros.tables.weights import KG_PER, read_weights

__all__ = [
    "ANIMAL",
    "DATE",
    "KG_PER",
    "PASSAGE",
    "PEN",
    "TIME",
    "WEIGHT",
    "Column",
    "Heading",
    "Table",
    "read_table",
    "read_times",
    "read_weights",
]
