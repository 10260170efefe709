import math

import numpy as np
import pytest
from PIL import Image

from oculab.analysis import DataError, load_session
from oculab.runner import import_recordings

DEPTH = 30 / math.radians(1)
SCREEN = "MSG 1 DISPLAY_COORDS 0 0 1000 800"


def write(path, *trials, first="TRIALID {}", screen=SCREEN):
    """Trial N is recorded from N * 10,000 for a second. Each has messages by their time in it."""
    lines = [screen]
    for number, messages in enumerate(trials, start=1):
        start = 10_000 * number
        timed = [(-50, f"MSG {start - 50} {first.format(number)}"), (0, f"START {start} LEFT")]
        timed += [(0, "SAMPLES GAZE LEFT RATE 100"), (1000, f"END {start + 1000} RES 30 30")]
        timed += [(at, f"{start + at} 500.0 400.0 900.0 ...") for at in range(0, 1000, 10)]
        timed += [(at, f"MSG {start + at} {text}") for at, text in messages]
        lines += [line for _, line in sorted(timed, key=lambda each: each[0])]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    else:
        content.save(path)
    return path


@pytest.fixture
def load(tmp_path):
    def load(*trials, name="lab/p1.asc", first="TRIALID {}", screen=SCREEN, **options):
        path = write(tmp_path / name, *trials, first=first, screen=screen)
        study = tmp_path / f"study{len(list(tmp_path.glob('study*')))}"
        (result,) = import_recordings(path, study, **options)
        return load_session(result.path), "\n".join(result.notes)

    return load


def pixels(areas):
    x, y = (DEPTH * np.tan(np.radians(areas[pair].to_numpy())) for pair in (["left", "right"], ["top", "bottom"]))
    return np.column_stack([500 + x[:, 0], 400 - y[:, 0], 500 + x[:, 1], 400 - y[:, 1]]).round(6).tolist()


SHAPES = [
    "RECTANGLE 1 100 50 300 250.5 the face",
    "ellipse 2 600 300 800 400",
    "FREEHAND 7 500,400 530, 400 500,370 tip",
]


@pytest.mark.parametrize("in_file", [False, True])
def test_every_shape_comes_in_degrees(load, tmp_path, in_file):
    put(tmp_path / "lab/a.ias", "\ufeff# by hand\r\n\r\n" + "\r\n".join(each.replace(" ", "\t", 2) for each in SHAPES))
    session, notes = load([(1005, f"!V IAREA {each}") for each in (["FILE a.ias"] if in_file else SHAPES)])
    areas = session.areas
    assert areas[["area", "label", "kind", "shape"]].to_numpy().tolist() == [
        ["1", "the face", "region", "rectangle"],
        ["2", "", "region", "ellipse"],
        ["7", "tip", "region", "polygon"],
    ]
    assert pixels(areas) == [[100, 50, 300, 250.5], [600, 300, 800, 400], [500, 370, 530, 400]]
    assert areas["points"][2] == pytest.approx([0, 0, 1, 0, 0, 1], abs=0.001)
    assert set(areas["start"]) == {-math.inf} and set(areas["end"]) == {math.inf} and "area" not in notes


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["0 -199 RECTANGLE", "-200 -499 RECTANGLE"], "20 !V IAREA FILE a.ias"),  # Experiment Builder
        (["0 -199 IAREA RECTANGLE", "-200 -499 IAREA RECTANGLE"], "20 !V IAREA FILE a.ias"),  # PsychoPy
        (["0 199 RECTANGLE", "200 499 RECTANGLE"], "20 !V IAREA File a.ias"),
    ],
)
def test_a_files_times_count_from_its_message(load, tmp_path, lines, message):
    put(tmp_path / "lab/a.ias", "\n".join(f"{line} 1 {n}0 0 90 90 ball" for n, line in enumerate(lines, start=1)))
    areas = load([(120, message)])[0].areas
    assert areas[["area", "start", "end"]].to_numpy().tolist() == [["1", 10_100, 10_300], ["1", 10_300, 10_600]]


def test_an_id_that_comes_again_has_moved_or_is_on_a_new_screen(load):
    def area(time, name, left, label):
        return time, f"!V IAREA ELLIPSE {name} {left} 0 500 90 {label}"

    moving = [area(5, 1, 10, "ball"), area(400, 1, 20, "ball"), (700, "!V IAREA 300 0 ELLIPSE 2 0 0 9 9 flash")]
    screens = [area(5, 1, 10, "cat"), area(6, 2, 10, "dog"), area(500, 1, 20, "yes")]
    areas = load(moving, screens, [area(5, 1, 10, "a"), area(6, 1, 20, "b")])[0].areas
    inf = math.inf
    assert areas[["area", "start", "end"]].to_numpy().tolist() == [
        *(["1", -inf, 10_400], ["1", 10_400, inf], ["2", 10_400, 10_701]),
        *(["1", -inf, 20_500], ["2", -inf, 20_500], ["1#2", 20_500, inf]),
        *(["1", -inf, inf], ["1#2", -inf, inf]),
    ]


def rectangles(boxes):
    return [(5, "!V IAREA RECTANGLE {} {} {} {} {} w".format(n, *box)) for n, box in enumerate(boxes, start=1)]


def test_only_rectangles_that_form_lines_of_text_are_words(load):
    text = [(100, 100, 150, 140), (150, 100, 290, 140), (100, 140, 180, 180), (180, 140, 200, 180)]
    grid = [(x, y, x + 50, y + 50) for y in (100, 150) for x in (100, 150)]
    apart, large = [(100, 100, 150, 140), (700, 100, 790, 140)], [(0, 0, 400, 800), (400, 0, 1000, 800)]
    areas = load(*map(rectangles, [text, text[1::-1], grid, apart, large]))[0].areas
    assert areas.groupby("attempt")["line"].agg(list).tolist() == [[0, 0, 1, 1], [0, 0], [-1] * 4, [-1] * 2, [-1] * 2]
    assert ((areas["kind"] == "word") == (areas["line"] >= 0)).all()
    assert load(rectangles(grid), area_kind="word")[0].areas["line"].tolist() == [0, 0, 1, 1]


def test_eyetracks_characters_make_words_with_the_space_before_them(load):
    lines = [(100, "A 7 up "), (150, "to")]
    cells = [(letter, 100 + 10 * n, top) for top, text in lines for n, letter in enumerate(text)]
    sent = [(-20, f"REGION CHAR {n} 1 {c} {x} {y} {x + 10} {y + 50}") for n, (c, x, y) in enumerate(cells)]
    session, _ = load(sent, first="TRIALID E2I1{}D0")
    words = session.areas.query("kind == 'word'")
    assert words[["area", "label", "line"]].to_numpy().tolist() == [
        *(["1", "A", 0], ["2", "7", 0], ["3", "up", 0], ["4", "to", 1])
    ]
    assert [box[::2] for box in pixels(words)] == [[100, 110], [110, 130], [130, 160], [100, 120]]
    assert "".join(session.areas.query("kind == 'character'")["label"]) == "A 7 up to"
    assert session.trials[["condition", "item"]].to_numpy().tolist() == [["E2", 11]]


@pytest.mark.parametrize(
    ("first", "options"), [("TRIALID {}", {"trial_starts": "GO"}), ("ready", {"trial_starts": "GO"}), ("ready", {})]
)
def test_areas_sent_before_a_trial_starts_are_its_own(load, first, options):
    trials = [[(-20, f"!V IAREA ELLIPSE 1 0 0 9 9 {label}"), (10, "GO")] for label in "abc"]
    areas = load(*trials, first=first, **options)[0].areas
    assert areas[["attempt", "label"]].to_numpy().tolist() == [[1, "a"], [2, "b"], [3, "c"]]


def test_a_wrong_axis_or_corner_order_gives_the_same_box(load):
    sent = [(5, "!V IAREA RECTANGLE 1 300 700 100 600")]
    assert pixels(load(sent, screen="MSG 1 GAZE_COORDS 0 800 1000 0")[0].areas) == [[100, 100, 300, 200]]


BUILDERS = "../../runtime/dataviewer/p1/aoi/IA_1.ias"


@pytest.mark.parametrize(
    ("recording", "written", "file", "is_found"),
    [
        ("lab/results/p1/p1.asc", BUILDERS, "lab/runtime/dataviewer/p1/aoi/IA_1.ias", True),
        ("lab/p1.asc", BUILDERS, "lab/runtime/dataviewer/p1/aoi/IA_1.ias", True),
        ("lab/p1.asc", BUILDERS, "lab/aoi/ia_1.IAS", True),
        ("lab/p1.asc", r"C:\My Study\aoi\IA_1.ias", "lab/IA_1.ias", True),
        ("lab/p1.asc", "IA_1.ias", "lab/regions/IA_1.ias", True),
        ("lab/p1.asc", BUILDERS, "lab/runtime/dataviewer/p2/aoi/IA_1.ias", False),
        ("lab/p1.asc", "aoi/IA_1.ias", "lab/p2/aoi/IA_1.ias", False),
        ("lab/p1.asc", "../IA_1.ias", "IA_1.ias", False),
    ],
)
def test_a_stale_path_is_found_but_never_another_participants(load, tmp_path, recording, written, file, is_found):
    put(tmp_path / file, SHAPES[0])
    write(tmp_path / "lab/p2/p2.asc", [])
    session, notes = load([], [(5, f"!V IAREA FILE {written}")], name=recording)
    assert len(session.areas) == is_found
    assert ("The area file is missing in trial 2 (IA_1.ias)" in notes) != is_found


def test_what_is_wrong_with_an_area_is_said_with_its_trial(load, tmp_path):
    for folder in "ab":
        put(tmp_path / "lab" / folder / "twice.ias", SHAPES[0])
    sent = ["RECTANGLE 4 1200 0 1400 90 far", "RECTANGLE 1 0 0 oops", "FILE twice.ias", "RECTANGLE 1 -20 0 90 90"]
    session, notes = load(*([(5, f"!V IAREA {each}")] for each in sent))
    assert "outside the screen, by half or more, in trial 1 (4 far). " in notes
    assert "cannot be read in trial 2 (!V IAREA RECTANGLE 1 0 0 oops)" in notes
    assert "so none is used, in trial 3 (twice.ias)" in notes
    assert session.areas["attempt"].tolist() == [1, 4] and session.meta["recording"]["notes"] == notes.split("\n")
    put(tmp_path / "lab/bad.ias", f"{SHAPES[0]}\nCIRCLE 2 5 5 3")
    with pytest.raises(DataError, match=r"bad.ias, line 2: 'CIRCLE 2 5 5 3' is no interest area"):
        load([(5, "!V IAREA FILE bad.ias")])


def test_a_table_gives_areas_by_the_trials_variables(load, tmp_path):
    rows = ["Item;label;left;top;right;bottom;start;end;points", "7;eyes;10;20;300,5;400;;;", ";cross;1;2;3;4;0;200;"]
    table = put(tmp_path / "areas.csv", "\n".join([*rows, "8;nose;;;;;;;10,20 90,20 50,80"]))
    trials = [[(5, f"!V TRIAL_VAR item {item}"), (5, f"!V IAREA {SHAPES[0]}")] for item in ("007", "008")]
    areas = load(*trials, areas=table)[0].areas
    assert areas[["attempt", "area", "label", "shape"]].to_numpy().tolist() == [
        *([1, "1", "eyes", "rectangle"], [1, "2", "cross", "rectangle"]),
        *([2, "1", "cross", "rectangle"], [2, "2", "nose", "polygon"]),
    ]
    assert pixels(areas)[0] == [10, 20, 300.5, 400] and areas.loc[2, ["start", "end"]].tolist() == [20_000, 20_200]
    put(table, "\n".join(rows[:2]))
    assert "areas.csv has no area in trial 2" in load(*trials, areas=table)[1]
    put(table, "\n".join(rows).replace("Item", "picture"))
    with pytest.raises(DataError, match="picture is no variable"):
        load(*trials, areas=table)


def test_an_area_file_may_be_named_by_a_variable(load, tmp_path):
    put(tmp_path / "cat.ias", SHAPES[0])
    session, notes = load(*([(5, f"var item {item}")] for item in ("cat", "dog")), areas=tmp_path / "{item}.ias")
    assert session.areas["attempt"].tolist() == [1] and "missing in trial 2 (dog.ias)" in notes


def test_pictures_are_placed_and_timed(load, tmp_path):
    put(tmp_path / "images/my cat 2.png", Image.new("RGBA", (200, 100), (255, 0, 0, 0)))
    put(
        tmp_path / "lab/graphics/VC_1.vcl",
        "0 CLEAR 0 0 9\n-50 IMGLOAD TOP_LEFT ../../x/my cat 2.png 10 20\n-300 CLEAR 0 0 0",
    )
    trials = [
        [(100, "!V IMGLOAD CENTER my cat 2.png 500 400"), (600, "!V CLEAR 0 0 0")],
        [(1100, r"!V IMGLOAD FILL D:\study\my cat 2.png")],
        [(100, "!V DRAW_LIST graphics/VC_1.vcl")],
        [(100, "!V IMGLOAD CENTER my cat 2.png 100 100 40 20")],
    ]
    session, _ = load(*trials, files=tmp_path / "images")
    areas = session.areas
    assert pixels(areas) == [[400, 350, 600, 450], [0, 0, 1000, 800], [10, 20, 210, 120], [80, 90, 120, 110]]
    assert areas["start"].tolist() == [10_100, -math.inf, 30_150, 40_100] and set(areas["kind"]) == {"picture"}
    assert areas["end"].tolist() == [10_600, math.inf, 30_400, math.inf]
    assert session.asset(areas["picture"][2])[0, 0].tolist() == [0, 0, 9]


def test_a_backdrop_is_kept_once_for_the_study_and_its_loss_is_noticed(tmp_path):
    put(tmp_path / "large.png", Image.new("RGB", (800, 600), "red"))
    put(tmp_path / "small.png", Image.new("RGB", (8, 6)))
    trials = [(5, "!V IMGLOAD FILL large.png")], [(5, "!V IMGLOAD FILL small.png")]
    files = write(tmp_path / "p1.asc", *trials), write(tmp_path / "p2.asc", *trials, [])
    session = load_session(import_recordings(files, tmp_path / "study")[1].path)
    assert session.asset(session.areas["picture"][0]).shape == (600, 800, 3) and not session.damage
    stored = sorted((tmp_path / "study").rglob("*.npy.gz"))
    assert [path.parent.name for path in stored] == ["store", "assets", "assets"]
    for path in stored:
        path.unlink()
    costs = {each.path.name: each.attempts for each in load_session(session.path).damage}
    assert costs == dict.fromkeys(session.areas["picture"], ())


@pytest.mark.parametrize("sent", ["0.50", "0.5"])
@pytest.mark.parametrize("cell", ["0.50", "0.5", "0,5"])
def test_a_table_finds_a_number_however_it_is_written(load, tmp_path, sent, cell):
    table = put(tmp_path / "areas.csv", f"size;label;left;top;right;bottom\n{cell};dot;1;2;300;400\n;cross;1;2;3;4")
    assert load([(5, f"!V TRIAL_VAR size {sent}")], areas=table)[0].areas["label"].tolist() == ["dot", "cross"]


def test_a_table_with_both_1_1_and_1_10_needs_a_recording_that_tells_them_apart(load, tmp_path):
    table = put(tmp_path / "areas.csv", "item,label,left,top,right,bottom\n1.1,a,1,2,300,400\n1.10,b,1,2,300,400")
    trials = [[(5, f"!V TRIAL_VAR item {item}")] for item in ("1.10", "1.1")]
    assert load(*trials, areas=table)[0].areas["label"].tolist() == ["b", "a"]
    with pytest.raises(DataError, match="cannot be told apart"):
        load(trials[0], areas=table)


def test_no_path_leads_out_of_the_folders_given(load, tmp_path):
    private = put(tmp_path / "private/photo.png", Image.new("RGB", (4, 4)))
    put(tmp_path / "lab/notes.png", "no picture")
    paths = [private, "../private/photo.png", r"..\private\photo.png", "x" * 300, "notes.png"]
    try:
        (tmp_path / "lab/link.png").symlink_to(private)
        paths.append("link.png")
    except OSError:  # Windows allows it only to some.
        pass
    session, notes = load(*([(5, f"!V IMGLOAD FILL {path}")] for path in paths))
    assert session.areas.empty and not (session.path / "assets").exists()
    assert "missing in trial 1 (photo.png), 2 (photo.png), 3 (photo.png)" in notes and "left out in trial 5" in notes


def test_real_sentences_have_their_words(real_data, tmp_path):
    session = load_session(import_recordings(real_data / "reading/fix8/001.asc.gz", tmp_path / "a")[0].path)
    words = session.areas.query("kind == 'word'")
    assert len(words) == len(session.areas)
    assert words.groupby("attempt")["label"].agg("^".join).tolist() == session.trials["item"].tolist()
    session = load_session(import_recordings(real_data / "reading/eyetrack.asc.gz", tmp_path / "b")[0].path)
    words = session.areas.query("kind == 'word' and attempt == 1")
    assert words["line"].max() == 9 and " will be asked to read a " in " ".join(words["label"])
    fixations = session.tracker_events.query("kind == 'fixation'")
    assert fixations.groupby("attempt").size().to_dict() == {1: 101, 2: 28, 3: 14}
