import numpy as np
import pytest
from PIL import Image

from oculab.analysis.errors import DataError
from oculab.analysis.models.decode.layout import FACE
from oculab.experiments.yarbus import scenes
from oculab.experiments.yarbus.pictures import picture
from oculab.experiments.yarbus.scan_paths import DOT, LINE, draw_scan_path, scan_path
from oculab.runner.language.kinds import Mistake

RNG = np.random.default_rng(0)
HEADER = "image,region,left,top,right,bottom\n"
GOOD = "p10.png,face,20,10,60,30\np2,,,,,\n"


@pytest.fixture
def folder(tmp_path):
    pixels = np.zeros((100, 200, 3), np.uint8)
    pixels[10:30, 20:60] = 255
    for name in ("p10.png", "p2.JPG", "unlisted.png"):
        Image.fromarray(pixels).save(tmp_path / name)
    (tmp_path / "boxes.csv").write_text(HEADER + GOOD)
    return tmp_path


def test_a_scene_is_the_same_for_everyone_and_has_two_people():
    first, again = (picture(np.random.default_rng(seed), 7) for seed in (1, 2))
    assert (first["picture"] == again["picture"]).all()
    assert (first["image"], first["stand_in"], first["width"]) == ("scene-07", True, 24)
    for number in range(1, 65):
        boxes = scenes.scene_layout(number)
        assert (boxes[:, 0] == FACE).sum() >= 2
        assert abs(boxes[:, 1:]).max() <= 0.5


@pytest.mark.parametrize("number", range(1, 7))
def test_each_figure_fills_its_box_exactly(number, monkeypatch):
    for box in scenes.scene_layout(number):
        monkeypatch.setattr(scenes, "scene_layout", lambda _, box=box: box[None])
        pixels = scenes.paint_scene(number)
        rows, columns = np.nonzero(pixels != pixels[:, :1])
        edges = np.array([columns.min(), rows.max() + 1, columns.max() + 1, rows.min()]) / scenes.PIXELS
        assert (edges - 0.5) * [1, -1, 1, -1] == pytest.approx(box[1:], abs=1.5 / scenes.PIXELS)


def test_a_labs_picture_keeps_its_shape_and_its_boxes_become_degrees(folder):
    bare, boxed = (picture(RNG, number, 2, str(folder)) for number in (1, 2))
    assert (bare["image"], bare["boxes"].shape, bare["stand_in"]) == ("p2", (0, 5), False)
    assert (boxed["width"], boxed["height"], boxed["picture"].shape) == (24, 12, (100, 200))
    assert boxed["boxes"][0] == pytest.approx([FACE, -9.6, 2.4, -4.8, 4.8])


def test_the_table_may_be_saved_any_usual_way(folder):
    text = "My boxes\n\nImage;Region;Left;Top;Right;Bottom\nP2.jpg;;;;;\n\nC:\\a\\p10.png;Face;20,0;10;60;30\n"
    (folder / "other.csv").write_text(text)
    other = picture(RNG, 2, 2, str(folder), str(folder / "other.csv"))
    assert (other["boxes"] == picture(RNG, 2, 2, str(folder))["boxes"]).all()


def test_deep_turned_and_clear_pictures_look_as_in_a_viewer(folder):
    Image.fromarray(np.full((100, 200), 0x8000, np.uint16)).save(folder / "p10.png")
    assert picture(RNG, 2, 2, str(folder))["picture"][0, 0] == 128
    Image.new("RGBA", (200, 100)).save(folder / "p10.png")
    assert picture(RNG, 2, 2, str(folder))["picture"][0, 0] == 119
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (3000, 1500)).save(folder / "p2.JPG", exif=exif)
    assert picture(RNG, 1, 2, str(folder))["picture"].shape == (1400, 700)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (GOOD + "gone.png,face,1,1,5,5", r"row 4: .* no picture called 'gone.png'"),
        (GOOD + "p10.png,hand,1,1,5,5", "row 4, column region"),
        (GOOD + "p10.png,face,9,1,5,5", "row 4: right must exceed left"),
        (GOOD + "p10.png,face,1,1,,5", "row 4: a box needs"),
        (GOOD + "p10.png,face,1,1,5,150", "row 4: the box runs outside p10.png, which is 200 x 100"),
        (GOOD + "unlisted,face,1,1,5,5", "lists 3 pictures, and the design shows 2"),
        ("p2,face,0.1,0.1,0.5,0.5\np10,,,,,", "must be in pixels"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(folder, rows, message):
    (folder / "boxes.csv").write_text(HEADER + rows)
    with pytest.raises(DataError, match=message):
        picture(RNG, 2, 2, str(folder))


def test_missing_cut_short_and_ambiguous_files_are_named(folder):
    with pytest.raises(DataError, match="nowhere does not exist"):
        picture(RNG, 1, 2, str(folder / "nowhere"))
    (folder / "p10.png").write_bytes((folder / "p10.png").read_bytes()[:-60])
    with pytest.raises(Mistake, match=r"p10\.png cannot be read"):
        picture(RNG, 2, 2, str(folder))
    (folder / "p2.png").touch()
    (folder / "again.csv").write_text(HEADER + GOOD)
    with pytest.raises(DataError, match=r"p2\.JPG and p2\.png"):
        picture(RNG, 1, 2, str(folder), str(folder / "again.csv"))


def test_fixations_are_dots_and_saccades_lines():
    drawn = draw_scan_path(np.zeros((500, 1000), np.uint8), (20, 10), np.array([[-5, 2.5], [5, 2.5]]))
    assert drawn.shape == (400, 800, 3)
    assert [tuple(drawn[100, x]) for x in (200, 400, 600, 700)] == [DOT, LINE, DOT, (0, 0, 0)]
    assert not drawn[110:].any()
    assert scan_path(RNG, "people")["simulated_path"]
