import gzip
import importlib.util
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculab.analysis import DataError, read_recording
from oculab.analysis.recording import RecordingWarning, asc

pytestmark = pytest.mark.filterwarnings("error::oculab.analysis.recording.RecordingWarning")

PLAIN = """** DATE: Wed Aug 20 07:17:25 2014
MSG\t90 !CAL VALIDATION HV13 L LEFT  GOOD ERROR 0.35 avg. 0.48 max  OFFSET 0.18 deg. -6.4,-0.9 pix.
MSG\t90 VALIDATE L POINT 12  LEFT  at 512,384  OFFSET 0.43 deg.  -15.3,-2.5 pix.
START\t100 \tLEFT\tSAMPLES\tEVENTS
PUPIL\tAREA
SAMPLES\tGAZE\tLEFT\tRATE\t 500.00\tTRACKING\tCR\tFILTER\t2
100\t  512.8\t  -94.5\t 1063.0\t...
MSG\t101 -14 Größe 漢
MSG\t101 3 7 1
102\t   .\t   .\t    0.0\tI..
104\t  513.1\t  395.0\t 1064.0\t...
EFIX L   100\t104\t6\t  515.1\t  396.3\t   1050
BUTTON\t104\t2\t1
END\t105 \tSAMPLES\tEVENTS\tRES\t  35.24\t  35.17
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "Zoë 漢.asc"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_recording(path)

    return read


def decimal_commas(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text)


@pytest.mark.parametrize(
    "save",
    [
        str,
        decimal_commas,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\t", " "),
        lambda text: text.replace("\t...", "").replace("\tI..", ""),
        lambda text: text.replace("\t...", "\t.").replace("\tI..", "\tI"),
        lambda text: text.replace("   .\t", "NaN\t"),
        lambda text: text.replace("   .\t", "1.0e+08\t"),
        lambda text: text.replace("RATE", "HTARGET\tVEL\tRATE"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: text[: text.index("END")],
        lambda text: gzip.compress(text.encode()),
    ],
)
@pytest.mark.parametrize("piece_bytes", [37, 1 << 20])
def test_a_file_reads_alike_however_it_was_written(read, monkeypatch, save, piece_bytes):
    monkeypatch.setattr(asc, "PIECE_BYTES", piece_bytes)
    recording = read(save(PLAIN))
    np.testing.assert_array_equal(
        recording.samples[["time", "left_x", "left_y", "left_pupil"]],
        [[100, 512.8, -94.5, 1063], [102, np.nan, np.nan, np.nan], [104, 513.1, 395, 1064]],
    )
    assert recording.events.iloc[0, :7].tolist() == ["fixation", "left", 100, 104, 515.1, 396.3, 1050]
    assert recording.messages[["time", "text"]][2:].to_numpy().tolist() == [[115, "Größe 漢"], [101, "3 7 1"]]
    assert recording.inputs.to_numpy().tolist() == [[104, "button", 2, 1]]
    assert recording.calibrations.to_numpy().tolist() == [[90, "validation", "left", "HV13", "good", 0.35, 0.48]]
    assert recording.validation_points.to_numpy().tolist() == [[90, "left", 12, 512, 384, 0.43, -15.3, -2.5]]
    assert [block.rate for block in recording.blocks] == [500]


@pytest.mark.parametrize(
    ("declared", "line", "expected"),
    [
        ("LEFT RIGHT", "1 2 3 4 5 6 .C...", {"right_x": 4, "right_pupil": 6, "flags": ".C..."}),
        ("RIGHT VEL RES INPUT", "1 2 3 4 5 6 7 8 ...", {"right_y_velocity": 5, "resolution_x": 6, "input": 8}),
        ("RIGHT VEL INPUT", "1 2 3 127 ...", {"input": 127}),
        ("LEFT HTARGET INPUT", "1 2 3 4 ... 5 6 7 ....F........", {"input": 4, "target_distance": 7}),
        ("LEFT HTARGET", "1 2 3 5 6 7", {"target_x": 5}),
        ("LEFT RES", "1 2 3 4 5 6 ...", {"resolution_y": 5, "column_7": 6}),
    ],
)
def test_further_columns_get_their_names(read, declared, line, expected):
    row = read(f"START 1\nSAMPLES GAZE {declared}\n1 {line}\n").samples.iloc[0]
    assert row[list(expected)].to_dict() == expected


def test_eye_rate_and_units_may_change_between_blocks(read):
    second = "START 900 RIGHT\nSAMPLES HREF RIGHT RATE 2000\n" + "".join(
        f"{time} -3000.0 2.0 3.0 ...\n" for time in (900, 901, 901, 902)
    )
    recording = read(PLAIN + second)
    assert recording.samples["time"].tolist() == [100, 102, 104, 900.5, 901, 901.5, 902]
    assert recording.samples["right_x"].notna().tolist() == [False] * 3 + [True] * 4
    assert recording.samples["left_x"][3:].isna().all()
    assert [(b.eyes, b.rate, b.units) for b in recording.blocks] == [
        (("left",), 500, "gaze"),
        (("right",), 2000, "href"),
    ]


@pytest.mark.parametrize("header", ["", "START 0 LEFT RIGHT\n"])
def test_the_lines_decide_how_many_eyes_there_are(read, header):
    lines = [f"{time} 1 2 3 ... 4 5 6 .............\n" for time in range(12)]
    lines += [f"{time} 1 2 3 7 8 9 .....\n" for time in range(100, 130)]
    with pytest.warns(RecordingWarning, match="does not say which eye"):
        recording = read(header + "".join(lines))
    assert [(block.eyes, block.stop) for block in recording.blocks] == [(("left",), 12), (("left", "right"), 42)]
    assert recording.samples[["right_x", "target_x"]].sum().tolist() == [30 * 7, 12 * 4]


def test_whole_numbers_are_divided_by_the_prescaler(read):
    samples = read("START 1 LEFT\nPRESCALER 10\n1 5128 3945 1063\n").samples
    assert samples.iloc[0, :4].tolist() == [1, 512.8, 394.5, 1063]


@given(st.integers(PLAIN.encode().index(b"102\t"), len(PLAIN.encode())))
def test_a_file_cut_anywhere_gives_no_wrong_number(tmp_path_factory, length):
    folder = tmp_path_factory.mktemp("cut")
    (folder / "whole.asc").write_bytes(PLAIN.encode())
    (folder / "cut.asc").write_bytes(PLAIN.encode()[:length])
    with warnings.catch_warnings(action="ignore"):
        whole, cut = read_recording(folder / "whole.asc"), read_recording(folder / "cut.asc")
    np.testing.assert_array_equal(cut.samples.iloc[:, :4], whole.samples.iloc[: len(cut.samples), :4])
    assert cut.events["pupil"].tolist() in ([], [1050])
    assert np.isnan(cut.blocks[0].resolution_y) or cut.blocks[0].resolution_y == 35.17


def test_what_cannot_be_read_is_named_by_line(read):
    damaged = PLAIN.replace("102\t   .", "102\t ?? ").replace("BUTTON", "BUT") + "START 200 LEFT\n200\t 51"
    with pytest.warns(RecordingWarning, match="line 10: this sample"):
        recording = read(damaged)
    assert sorted(problem.split(":")[0] for problem in recording.problems) == ["line 10", "line 13", "line 16"]
    assert recording.samples["time"].tolist() == [100, 104]


def test_a_cut_gzip_gives_what_it_has(read):
    lines = "".join(f"{time} {time % 977}.0 2.0 3.0 ...\n" for time in range(20_000))
    whole = gzip.compress(f"START 0 LEFT\n{lines}".encode())
    with pytest.warns(RecordingWarning, match="ends early"):
        assert 9_000 < len(read(whole[: len(whole) // 2]).samples) < 11_000


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", bytes(range(256)) * 50, b"x" * 3_000_000])
def test_other_files_are_refused(read, content):
    with pytest.raises(DataError, match=r"Zoë 漢\.asc"):
        read(content)


def test_every_line_of_the_real_files_is_there(real_data):
    for path in (real_data / "asc").iterdir():
        lines = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode().splitlines()
        recording = read_recording(path)
        rows = [line.split() for line in lines if line[:1].isdigit()]
        stated = [[np.nan if word == "." else float(word) for word in row[1:3]] for row in rows]
        np.testing.assert_array_equal(recording.samples.iloc[:, 1:3] if rows else [], stated)
        assert (recording.samples["time"].diff()[1:] > 0).all()
        assert len(recording.events) == sum(line.startswith(("EFIX", "ESACC", "EBLINK")) for line in lines)
        assert len(recording.messages) == sum(line.startswith("MSG") for line in lines)
        assert len(recording.validation_points) == sum(" VALIDATE " in line for line in lines)


@pytest.fixture(scope="module")
def edf_folder():
    package = importlib.util.find_spec("eyelinkio")
    if not package:
        pytest.skip("reading EDFs needs the eyelink extra")
    return Path(package.origin).parent / "tests" / "data"


@pytest.mark.parametrize(("name", "blocks", "span"), [("test_raw", 2, 115.2), ("test_raw_binocular", 15, 235.6)])
def test_an_edf_keeps_tracker_time_and_matches_eyelinkio(edf_folder, name, blocks, span):
    import eyelinkio

    recording, peer = (read_recording(edf_folder / f"{name}.edf"), eyelinkio.read_edf(edf_folder / f"{name}.edf"))
    assert len(recording.blocks) == blocks
    assert np.ptp(recording.samples["time"]) / 1000 == pytest.approx(span, abs=0.05)
    np.testing.assert_array_equal(recording.samples["left_x"], peer["samples"][0])
    assert len(recording.messages) == len(peer["discrete"]["messages"])
    assert (recording.events["kind"] == "saccade").sum() == len(peer["discrete"]["saccades"])


def test_a_cut_edf_gives_what_it_has_under_any_name(edf_folder, read):
    whole = (edf_folder / "test_raw.edf").read_bytes()
    with pytest.warns(RecordingWarning, match="cut short"):
        samples = read(whole[: len(whole) // 2]).samples
    assert len(samples) > 30_000
    pd.testing.assert_frame_equal(samples, read(whole).samples[: len(samples)])
    with pytest.raises(DataError, match="damaged"):
        read(whole[:100])
