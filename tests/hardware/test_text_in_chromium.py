"""Our layout against Chromium's, with the same fonts. It too shapes with HarfBuzz, but all around that is its own."""

import base64
import io

import numpy as np
import pytest
from conftest import unavailable
from PIL import Image
from scipy.ndimage import gaussian_filter

from oculab.hardware.scene.text.areas import of_layout
from oculab.hardware.scene.text.fonts import installed_font, lacking
from oculab.hardware.scene.text.layout import lay_out
from oculab.hardware.scene.text.pixels import coverage
from oculab.hardware.scene.text.shaping import Style

SIZE, WIDTH, SPACING = 50, 11, 2  # pixels an em, and ems
USUAL_FONTS = [
    (["DejaVu Serif"], "AWAY the office waffled. To Yvonne, five fine well-known fjords."),
    (["DejaVu Sans"], "انظر إلى الصليب في وسط الشاشة، لا تحرك رأسك مُحَمَّد"),
    (["DejaVu Sans"], "שלום (hello big world) עולם 12.5% ו-Windows [כן]."),
    (["DejaVu Serif", "DejaVu Sans"], "He wrote «שלום עולם 42» (and ١٢٣ كتاب) to us."),
]
OTHER_FONTS = [
    (["Noto Naskh Arabic"], "انظر إلى الصليب في وسط الشاشة، لا تحرك رأسك مُحَمَّد"),
    (["Noto Sans Devanagari"], "कृपया स्क्रीन के बीच में क्षितिज पर दृष्टि रखिए और प्रतीक्षा कीजिए"),
    (["Noto Sans Thai"], "กรุณามองที่เครื่องหมายตรงกลางหน้าจอน้ำผึ้งที่นี่ปู่ญี่ปุ่น"),
    (["WenQuanYi Micro Hei"], "请注视屏幕中央的十字字。然后按“空格键”继续（共20次），谢谢你的参与。"),
]
BOXES = """(spans) => spans.map(([start, end]) => {
    const range = new Range(), node = document.querySelector("p").firstChild;
    range.setStart(node, start);
    range.setEnd(node, end);
    const box = range.getBoundingClientRect();
    return [box.left, box.right, (box.top + box.bottom) / 2];
})"""


def compare(page, names, text):
    """The largest distance between words' edges in ems, and the correlation of the pictures."""
    if not all(fonts := tuple(map(installed_font, names))):
        unavailable(f"{names} is not installed")
    assert not lacking(text, fonts)
    layout = lay_out(text, WIDTH, Style(fonts, line_spacing=SPACING, kerning=True, ligatures=True))
    files = (base64.b64encode(font.path.read_bytes()).decode() for font in fonts)
    faces = "".join(f"@font-face {{font-family: f{n}; src: url(data:;base64,{file})}}" for n, file in enumerate(files))
    families = f"f0, f1, {names[0]}"  # Chromium takes WenQuanYi's file only as an installed font.
    style = f"font: {SIZE}px/{SPACING} {families}; width: {WIDTH}em; margin: 0; text-rendering: geometricPrecision"
    page.set_content(
        f"<style>{faces}</style><body style='margin: 0'><p dir=auto align=center style='{style}'>{layout.text}"
    )
    page.evaluate("Promise.allSettled([...document.fonts].map((font) => font.load()))")
    cells = {cell.start: (cell, number) for number, line in enumerate(layout.lines) for cell in line.cells}
    letters = [(cell, line) for cell, line in cells.values() if not layout.text[cell.start].isspace()]
    boxes = np.array(page.evaluate(BOXES, [[cell.start, cell.end] for cell, _ in letters])) / SIZE
    assert (boxes[:, 2] // SPACING).tolist() == [line for _, line in letters] and len(layout.lines) > 1
    distances = []
    for word in of_layout(layout, ("words",), 1, 0):
        low, high = (word.box.middle.real + side * word.box.width / 2 for side in (-1, 1))
        own = [
            n
            for n, (cell, line) in enumerate(letters)
            if line == word.line and low < (cell.left + cell.right) / 2 < high
        ]
        # The edge at which it ends. The other lies beyond a space.
        ours, theirs = (
            (low, boxes[own, 0].min()) if layout.lines[word.line].from_the_right else (high, boxes[own, 1].max())
        )
        distances.append(abs(ours + WIDTH / 2 - theirs))
    theirs = 255 - np.asarray(Image.open(io.BytesIO(page.locator("p").screenshot())).convert("L"), float)
    ours = np.asarray(coverage(layout.glyphs, complex(WIDTH, layout.size.imag) / 2, SIZE), float)[3:-3, 3:-3]
    ours, theirs = gaussian_filter(ours, 1), gaussian_filter(theirs, 1)
    # Chromium sets the baseline by the font's ascent.
    return max(distances), max(np.corrcoef(np.roll(ours, up, 0).ravel(), theirs.ravel())[0, 1] for up in range(-12, 13))


@pytest.mark.parametrize("cases", [USUAL_FONTS, pytest.param(OTHER_FONTS, marks=pytest.mark.stress)])
def test_lines_words_and_pixels_are_chromiums(page, cases):
    for names, text in cases:
        distance, likeness = compare(page, names, text)
        assert distance < 0.001 and likeness > 0.995, text
