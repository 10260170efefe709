"""Whatever is in a recording, a mapping or a table, there is a result or a clear error, and never a traceback."""

import json
import random
import re
import warnings

import numpy as np
import pytest
from typer import Exit

from oculab.analysis import DataError, load_session, read_recording
from oculab.analysis.importing import Importer
from oculab.analysis.quality import measure_quality
from oculab.analysis.tables import Column, read_table
from oculab.runner.commands.importing import import_
from oculab.runner.errors import UserError

SCREEN = {"resolution": (1000, 800), "width": 40, "height": 30, "distance": 50}
ODD_WORDS = """0 1 -1 2000 0.5 1,5 . , NA nan inf -inf 1e+99 1e999 99999999999999999999 ² ٣ é " ' ; True #DIV/0! ... I.C
    L R LEFT RIGHT START END SAMPLES EVENTS MSG EFIX ESACC EBLINK RATE RES VEL HREF PUPIL PRESCALER INPUT BUTTON
    TRIALID TRIAL_RESULT TRIAL_VAR TRIAL_VAR_DATA STATE valid failure block attempt trial_id engine phase"""
WORDS = [*ODD_WORDS.split(), "", "\t", "\n", "\r", "\0", "9" * 5000]


def block(start, eyes):
    gaze = "\t512.8\t394.5\t1063.0" * len(eyes.split())
    samples = "".join(f"{start + 2 * n}{gaze}\t35.2\t35.1\t{'.' * (1 + 2 * len(eyes.split()))}\n" for n in range(4))
    return f"""MSG {start - 9} TRIALID {start}
MSG {start - 8} DRIFTCORRECT L LEFT  at 512,384  OFFSET 0.43 deg.  -15.3,-2.5 pix.
START {start} {eyes} SAMPLES EVENTS
PRESCALER 1
PUPIL AREA
EVENTS GAZE {eyes} RATE 500.00
SAMPLES GAZE {eyes} RES RATE 500.00
MSG {start} -2 STATE go
{samples}EFIX L {start} {start + 4} 6 515.1 396.3 1050
ESACC L {start + 4} {start + 6} 4 513.8 395.9 509.2 380.4 0.46 57
BUTTON {start + 6} 2 1
END {start + 7} SAMPLES EVENTS RES 35.24 35.17
MSG {start + 8} !V TRIAL_VAR side left
MSG {start + 8} !V TRIAL_VAR size 1.5
MSG {start + 8} !V TRIAL_VAR block 2
MSG {start + 9} TRIAL_RESULT 0
"""


ASC = f"""** DATE: Wed Aug 20 07:17:25 2014
MSG 1 GAZE_COORDS 0 0 999 799
MSG 50 !CAL VALIDATION HV13 L LEFT  GOOD ERROR 0.35 avg. 0.48 max  OFFSET 0.18 deg. -6.4,-0.9 pix.
MSG 50 VALIDATE L POINT 12  LEFT  at 512,384  OFFSET 0.43 deg.  -15.3,-2.5 pix.
{block(100, "LEFT")}{block(900, "LEFT RIGHT")}"""
TABLE = "trial_id,participant,task,rt\n100,p1,STT,200.5\n900,p1,STM,180\n7,p2,STM,\n"

NAMES = ["side", "size", "block", "valid", "practice", "failure", "trial_id", "attempt", "engine", "rt", "absent", ""]
PATTERNS = [
    "TRIALID",
    "STATE",
    "",
    ".*",
    "(",
    "a{99999999999}",
    r"TRIALID (?P<trial_id>9)?",
    r"(?P<session>\w)(?P<valid>.)",
]
ODD = [None, True, 0, -1.5, 1e299, "", "left", "\0", [], {}, ["a"], {"a": None}, [[]]]


def damaged(text, rng):
    """A few words or lines replaced, dropped, doubled or moved."""
    for _ in range(rng.randint(1, 4)):
        parts = rng.choice([text.splitlines(keepends=True), re.split(r"([\s,]+)", text)]) or [""]
        here, there = rng.randrange(len(parts)), rng.choice(parts)
        length = rng.choice([1, 1, 1, 1, 1, 8])
        parts[here : here + length] = rng.choice([[], [there], [parts[here], there], *[[rng.choice(WORDS)]] * 3])
        text = "".join(parts)
    return text


def mapping(rng):
    def pick(values):
        return rng.choice(ODD if rng.random() < 0.06 else values)

    def variable():
        how = [{}, {"scale": pick([2, 1e299])}, {"add": pick([1])}, {"values": {"left": pick([1]), "1.5": pick(NAMES)}}]
        return pick([pick(NAMES), {"value": pick([1, "no", *ODD])}, {"from": pick(NAMES), **rng.choice(how)}])

    keys = {
        **{key: pick(PATTERNS) for key in ("file_name", "trial_starts", "trial_ends")},
        "eye": pick(["left", "right"]),
        "geometry": pick(["file", "rig"]),
        "parameters": pick([{"deadline": 3}]),
        "states": pick([{rng.choice(NAMES): pick(PATTERNS)}]),
        "messages": pick([[pick(PATTERNS)]]),
        "written_ahead": pick([[pick(NAMES)]]),
        "table": pick(["log.csv", "log.csv", "p1.asc", "."]),
        "points": pick([{rng.choice(NAMES): [pick(NAMES[:3]), pick(NAMES[:3])]}]),
        "variables": pick([{rng.choice(NAMES): variable()}]),
        "assets": pick([{rng.choice(NAMES): pick(["{side}.npy", "log.csv", "p1.asc", "{size}", "{", "."])}]),
    }
    return dict(rng.sample(sorted(keys.items()), rng.randint(1, 3)))


def check_session(path):
    session = load_session(path)
    assert (np.diff(session.samples["time"]) > 0).all()
    assert measure_quality(session).attempts["attempt"].tolist() == list(range(1, len(session.trials) + 1))


def try_recording(folder, rng):
    (path := folder / "p1.asc").write_bytes((text := damaged(ASC, rng)).encode())
    recording = read_recording(path)
    # Nothing goes missing in silence.
    lines = re.split(r"\r\n|\r|\n", text)
    in_messages = {line for message in recording.messages["text"] for line in message.split("\n")[1:]}
    like_samples = [line for line in lines if re.match("[0-9]", line) and ("\t" in line or line not in in_messages)]
    assert recording.problems or len(recording.samples) == len(like_samples)
    check_session(Importer(folder / "study", screen=rng.choice([None, SCREEN])).add(path).path)


def try_mapping(folder, rng):
    (folder / "p1.asc").write_text(ASC)
    (folder / "log.csv").write_text(TABLE)
    np.save(folder / "left.npy", np.ones((3, 2)))
    (folder / "mapping.yaml").write_text(json.dumps(mapping(rng)))
    import_([folder / "p1.asc"], folder / "study", mapping=folder / "mapping.yaml")
    check_session(*folder.glob("study/sub-*"))


def try_table(folder, rng):
    (folder / "log.csv").write_bytes(damaged(TABLE, rng).encode())
    known = {"participant": Column("text"), "rt": Column("number", empty=True, low=0)}
    assert len(read_table(folder / "log.csv", rng.choice([None, known]), features=rng.random() < 0.5))


@pytest.mark.parametrize("count", [50, pytest.param(1500, marks=pytest.mark.stress)])
@pytest.mark.parametrize("attempt", [try_recording, try_mapping, try_table])
def test_there_is_a_result_or_a_clear_error(tmp_path, attempt, count):
    results = 0
    for seed in range(count):
        (folder := tmp_path / str(seed)).mkdir()
        try:
            with warnings.catch_warnings(action="ignore"):
                attempt(folder, random.Random(seed))
            results += 1
        except (DataError, UserError, Exit):
            assert not [path for path in folder.glob("study/*") if path.is_dir()], f"seed {seed}"
    assert 0.1 < results / count < 1  # Both ends are reached.


def test_a_sample_with_a_broken_timestamp_does_not_join_the_message_before_it(tmp_path):
    text = ASC + block(5_000_000, "LEFT").replace("\n5000000\t", "\n50#0000\t")
    (tmp_path / "p1.asc").write_text(text)
    with warnings.catch_warnings(action="ignore"):
        recording = read_recording(tmp_path / "p1.asc")
    assert len(recording.problems) == 1 and not recording.messages["text"].str.contains("\n").any()
