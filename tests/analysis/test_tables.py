import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculab.analysis.errors import DataError
from oculab.analysis.tables import Column, read_table

COLUMNS = {
    "participant": Column("text"),
    "task": Column("text", allowed=["STT", "STM"]),
    "latency": Column("number", low=0),
    "contrast": Column("number", required=False, empty=True),
}
HEADER = "participant,task,latency\n"


@pytest.fixture
def read(tmp_path):
    def read(content, columns=COLUMNS, **options):
        path = tmp_path / "données.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, columns, **options)

    return read


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (HEADER + "007,STT,1200.5\nNA,STM,180", [2, 3]),
        ("\ufeffParticipant ;TASK;Latency\r\n007;stt;1200,5\r\nNA;STM;180\r\n;;\r\n", [2, 3]),
        ("sep=;\nparticipant;task;latency\n007;STT;1.200,5\nNA;STM;180\n", [3, 4]),
        ("Results, day 1\n\nparticipant\ttask\tlatency\n007\tSTT\t1\u00a0200,5\n\nNA\tSTM\t180\n", [4, 6]),
        ('latency, task, participant,\n"1,200.5", STT , 007,\n1.8e2, STM, NA,\n', [2, 3]),
        (",participant,task,latency\r0,007,STT,1200.5\r1,NA,STM,180\r", [2, 3]),
        ("participant task   latency\n007         STT    1200.5\nNA STM 180\n", [2, 3]),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(read, content, rows):
    table = read(content)
    assert table.to_dict("list") == {"participant": ["007", "NA"], "task": ["STT", "STM"], "latency": [1200.5, 180.0]}
    assert table.index.tolist() == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("participant,task\n1,STT\n", "row 1: no column latency"),
        (HEADER + "1,STT,200\n\n1,STT,-5\n", "row 4, column latency: '-5' is below"),
        (HEADER + "1,STT,fast\n", "row 2, column latency: 'fast' is not a number"),
        (HEADER + "1,STT,inf\n", "'inf' is not a number"),
        (HEADER + "1,STT,\n", "row 2, column latency: a number is needed"),
        (HEADER + "1,STX,200\n", "row 2, column task: 'STX' is not one of STT, STM"),
        (HEADER + '1,STT,"1,234"\n', "row 2, column latency: '1,234' may have a decimal mark"),
        ("participant;task;latency\n1;STT;1.234\n1;STT;980\n", "'1.234' may have a decimal mark"),
        (HEADER + "1,STT,200,5\n", "row 2, column 4: '5' stands under no name"),
        (HEADER + "p1,STT,200\nP1,STT,200\n", "row 3, column participant: 'P1' differs"),
        (HEADER + ",,ms\n1,STT,200\n", "row 2, column latency: 'ms' looks like a unit"),
        (HEADER + "1,STT,200\nTotal,,200\n", "row 3, column participant: 'Total' looks like a summary"),
        ("participant,task,latency,Latency\n1,STT,2,3\n", "latency stands twice"),
        (HEADER + '1,"STT,200\n', "closed quotes"),
        ((HEADER + "Zoë,STT,200\n").encode("cp1252"), "line 2 is not UTF-8"),
        (HEADER, "no rows below its header"),
        ("", "is empty"),
    ],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(DataError, match=f"données.csv.*{message}"):
        read(content)


def test_other_columns_are_numbers_where_they_can_be(read):
    table = read("My list\nword;size;count;code;gap\ncat;1,5;3;01;NA\nnull;2,250;4;02;7\n", None)
    assert table["word"].tolist() == ["cat", "null"]
    assert table["size"].tolist() == [1.5, 2.25]
    assert table["count"].dtype == np.int64
    assert table["code"].tolist() == ["01", "02"]
    np.testing.assert_array_equal(table["gap"], [np.nan, 7])


def test_a_first_row_of_numbers_is_not_lost_as_a_header(read):
    with pytest.raises(DataError, match="row 1 holds numbers"):
        read("0.5,-1\n2,3e-2\n4,5\n", None, features=True)


def test_one_column_with_decimal_commas(read):
    assert read("size\n1,5\n2,5\n", None)["size"].tolist() == [1.5, 2.5]


def test_a_stray_word_does_not_turn_a_feature_into_text(read):
    with pytest.raises(DataError, match="row 4, column area: 'about 3' is not a number"):
        read("image,area\na,1\nb,2\nc,about 3\n", None, features=True)


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=8), st.sampled_from([",.", ";,", "\t,", "\t."]))
def test_numbers_come_back_exactly(tmp_path_factory, values, marks):
    separator, decimal = marks
    lines = [f"a{separator}{value!r}".replace(".", decimal) for value in [0.5, *values]]
    path = tmp_path_factory.mktemp("table") / "numbers.csv"
    path.write_text("\n".join([f"name{separator}value", *lines]))
    assert read_table(path, {"value": Column("number")})["value"].tolist() == [0.5, *values]


@pytest.mark.parametrize("stray", ["LEFT", "left."])
def test_a_keyword_spelt_in_two_ways_is_refused_unless_case_is_the_design(read, stray):
    with pytest.raises(DataError, match="row 4, column answer"):
        read(f"word,answer\ncat,left\ndog,right\nemu,{stray}\n", None)
    assert read("word,letter\ncat,a\nCAT,A\ndog,b\nDOG,c\n", None)["word"].nunique() == 4
