"""The text stimulus: its keys, its regions and their previews, and its moving window."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ...hardware.scene import shapes as scene
from ...hardware.scene.flat import Flat, centre_for
from ...hardware.scene.outline import InnerArea
from ...hardware.scene.shapes import Item
from ...hardware.scene.text import areas, layout
from ...hardware.scene.text.fonts import Font, default_font
from ...hardware.scene.text.segments import WORD_BREAK, Direction, letters, printed, words
from ...hardware.scene.text.shaping import Style
from ...hardware.settings import Settings
from ..errors import suggestion
from .expression import RESULT, Expression
from .fields import Angle, Anything, Name, Number, Point, Template, Templates, expressions, given, one_or_many
from .kinds import Kind, Mistake, described
from .nodes import Lookup, Node, Scope
from .stimulus import Brush, Stimulus
from .typed import spelt

# Hidden values: what finds a font by its name, and the paradigm's own `font`.
FIND_FONT, USUAL_FONTS = "(find font)", "(usual fonts)"
ONWARD = ".onward"  # It ends the name of the gaze window that runs from a region to the end of its text.
_MARKED = re.compile(r"\[([A-Za-z]\w*):([^\[\]]*)(\]?)")
_LETTERING = ("text", "height", "width", "font", "line_spacing", "regions", "area_margin")


def _spelling(raw: Any) -> Any:
    return raw.replace("center", "centre") if isinstance(raw, str) else raw


def _named(raw: Any) -> Any:
    names = [raw] if isinstance(raw, str) else raw
    return {str(name): {} for name in names} if isinstance(names, list) else raw


Align = Annotated[Literal["left", "centre", "right"], BeforeValidator(_spelling)]
Anchor = Annotated[
    Literal["centre", "left", "right", "top", "bottom", "top left", "top right", "bottom left", "bottom right"],
    BeforeValidator(_spelling),
]


def fonts_in(scope: Scope, own: Sequence[Expression] = ()) -> tuple[Font, ...]:
    """These, or else the paradigm's."""
    found = []
    for name in own or scope[USUAL_FONTS]:
        try:
            found.append(scope[FIND_FONT](name(scope)))
        except Mistake as mistake:
            raise Mistake(str(mistake), name.trail) from None
    return tuple(found) or (default_font(),)


def style_in(scope: Scope, own: Sequence[Expression] = (), **settings: Any) -> Style:
    """Kerning and ligatures come with a named font, so that text without one keeps its plain spacing."""
    is_named = bool(own or scope[USUAL_FONTS])
    usual: dict[str, Any] = {"kerning": is_named, "ligatures": is_named}
    return Style(fonts_in(scope, own), **usual | {key: value for key, value in settings.items() if value is not None})


class Region(Settings):
    """A part of a text, which is marked there as `[NAME:its words]` or given by `words`."""

    words: Anything | None = None
    """A word's number from 1, or `[first, last]`. -1 is the last word."""
    preview: Template | None = None
    """What stands in its place in a state with `preview: true`. If it is empty, nothing changes."""
    stretch: Number = given(0.02)
    """The share by which a preview may be widened or narrowed to fill the region. More is refused."""
    optional: bool = False
    """Whether a trial's text may lack it, as a filler does."""


class MovingWindow(Settings):
    """Only the letters around gaze can be read."""

    left: Number
    """How many letters and spaces to the left of the one under gaze; `none` for all."""
    right: Number
    """The same to the right."""
    mask: Template = given("x")
    """The letter that stands for each of the others, or `''` for blanks."""
    spaces: Literal["kept", "filled"] = "kept"
    """Whether the mask leaves the spaces between words."""
    other_lines: Literal["masked", "shown"] = "masked"
    """The lines that gaze is not on."""
    at: Point = given("gaze")
    """What it follows. At `none` the whole text is shown."""


class Text(Stimulus):
    """Text in any font and script. See [Text](text.md)."""

    type: Literal["text"]
    text: Template
    """`{expression}` is filled in, and `{latency:.0f}` sets the decimals."""
    height: Angle = given("0.7 deg")
    """The font's size. In DejaVu Sans a capital is 0.73 of it high."""
    width: Angle = given("20 deg")
    """Lines wrap here."""
    font: Templates = given([])
    """Instead of the paradigm's `font`."""
    anchor: Anchor = "centre"
    """The point of the box around its lines that is put `at`."""
    align: Align | None = None
    """Of its lines with each other. By default, to the side of the anchor."""
    line_spacing: Number = given(1.35)
    """From one line to the next, in multiples of `height`."""
    direction: Direction = "auto"
    """With `auto`, each paragraph has that of its first letter."""
    language: Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")] | None = None
    """A tag such as `ja` or `ur`, for a font whose letters differ by language."""
    kerning: bool | None = None
    """By default, it is on where a `font` is named."""
    ligatures: bool | None = None
    """The same for those of Latin, Greek and Cyrillic, such as fi."""
    areas: Annotated[list[Literal["words", "characters"]], BeforeValidator(one_or_many)] = given(["words"])
    """Which parts are recorded as interest areas, besides its regions."""
    area_margin: Angle = given("0.5 deg")
    """Areas reach this much further above the first line and below the last."""
    word_separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    """A sign that is not shown and parts words, for a script without spaces."""
    regions: Annotated[dict[Name, Region], BeforeValidator(_named)] = given({})
    """Its named parts. A list of names will do for those that are only marked."""
    window: MovingWindow | None = None
    """A moving window."""

    @cached_property
    def lettering(self) -> list[Expression]:
        """The expressions that decide its layout."""
        return [each for trail, each in expressions(self) if trail[0] in _LETTERING]

    @property
    def single_as(self) -> str:
        return "A text with `regions` or a `window`" if self.regions or self.window else ""

    @property
    def region_names(self) -> Collection[str]:
        return self.regions

    @property
    def wording(self) -> list[Expression]:
        """The templates that are shown in its font."""
        previews = [region.preview for region in self.regions.values() if region.preview]
        return [self.text, *previews, *([self.window.mask] if self.window else [])]

    @property
    def markup(self) -> str:
        """A pattern for what is not shown of its text."""
        marks = [rf"\[{name}:|\]" for name, region in self.regions.items() if not region.words]
        return "|".join(marks + ([re.escape(self.word_separator)] if self.word_separator else []))

    def shapes(self, brush: Brush) -> Iterator[Item]:
        shape = self.shape(brush)
        if not self.window and self.anchor == "centre":
            yield Item("", shape)
            return
        placed = self._placed(shape, brush)
        item = Item("", shape, (placed.at - self.at(brush.scope)) / placed.turn)
        if self.window and (gaze := self.window.at(brush.scope)) is not None:
            yield from _through(self.window, item, Flat(shape.reach, placed.at, placed.turn).under(gaze), brush)
        else:
            yield item

    def placed(self, scope: Scope, name: str) -> Item | None:
        """Where it is when it is shown, without its colour or its window."""
        brush = Brush.dry(scope, name)
        return None if self.at(scope) is None else self._placed(self.shape(brush), brush)

    def tried(self, scope: Scope, name: str) -> scene.Text:
        """Its shape, for which neither its place nor gaze need be known. A mistake in its window is raised too."""
        shape = self.shape(brush := Brush.dry(scope, name))
        if (window := self.window) and max(each.rank for each in (window.left, window.right, window.mask)) < RESULT:
            list(_through(window, Item("", shape), 0j, brush))
        return shape

    @cached_property
    def _side(self) -> tuple[int, int]:
        """The anchor's: -1 is left or bottom."""
        anchor = self.anchor
        return ("right" in anchor) - ("left" in anchor), ("top" in anchor) - ("bottom" in anchor)

    def _placed(self, shape: scene.Text, brush: Brush) -> Item:
        item, half = Item(brush.name, shape, 0j, brush.value(self.rotation)), shape.layout.size * shape.height / 2
        anchor = complex(self._side[0] * half.real, self._side[1] * half.imag)
        return item._replace(at=centre_for(anchor, self.at(brush.scope), shape.reach, item.turn))

    def shape(self, brush: Brush) -> scene.Text:
        scope = brush.scope
        style = style_in(
            scope,
            self.font,
            align=self.align or ("centre", "right", "left")[self._side[0]],
            line_spacing=brush.value(self.line_spacing, 0.5, 20),
            direction=self.direction,
            language=self.language,
            kerning=self.kerning,
            ligatures=self.ligatures,
        )
        text, regions = self._with_regions(brush)
        kind = scene.Preview if brush.previewing and any(region.preview for region in regions) else scene.Text
        size = brush.size(self.width), brush.value(self.height, 0.05, 20)
        shape = kind(*size, text, brush.colour, style, regions, tuple(self.areas), brush.value(self.area_margin, 0, 20))
        if regions:
            self._check_previews(shape.layout, brush)
        return shape

    def _with_regions(self, brush: Brush) -> tuple[str, tuple[layout.Region, ...]]:
        text = self.text(brush.scope)
        if self.word_separator:
            text = text.replace(self.word_separator, WORD_BREAK)
        if not self.regions:
            return text, ()
        plain, marked = _unmarked(text, tuple(name for name, each in self.regions.items() if not each.words))
        regions = []
        for name, region in self.regions.items():
            span = _numbered(plain, region.words, brush.scope) if region.words else marked.get(name)
            preview = printed(region.preview(brush.scope)) if region.preview else ""
            if span:
                regions.append(layout.Region(name, *span, "" if preview == spelt(None) else preview))
            elif not region.optional:
                how = "has no such word" if region.words else f"does not mark it as `[{name}:its words]`"
                raise Mistake(
                    f"the region {name} is missing: {plain[:60]!r} {how}. If that is meant, make it `optional`"
                )
        return plain, tuple(regions)

    def _check_previews(self, laid: layout.Layout, brush: Brush) -> None:
        for region, glyphs in laid.previews.items():
            own, keys = laid.text[region.start : region.end], self.regions[region.name]
            trail = keys.preview.trail if keys.preview else ()
            if any(
                other != region and other.start < region.end and region.start < other.end for other in laid.previews
            ):
                raise Mistake(f"the preview of {region.name} overlaps another", trail)
            if len(laid.lines_of(region)) != 1 or not glyphs or "\n" in region.preview:
                raise Mistake(f"{own!r} and its preview {region.preview!r} must each fill a part of one line", trail)
            if (needed := abs(glyphs[0].stretch - 1)) > brush.value(keys.stretch, 0, 10) + 1e-9:
                raise Mistake(
                    f"the preview {region.preview!r} is {1 / glyphs[0].stretch:.0%} as wide as {own!r}, whose place it "
                    "must fill. Choose letters of the same widths, as all are in a monospaced font, or let it be "
                    f"stretched: write `stretch: {needed + 0.005:.2f}` beside `preview`",
                    trail,
                )


def _through(window: MovingWindow, item: Item, gaze: complex, brush: Brush) -> Iterator[Item]:
    """The text and its mask are whole pictures, of which only the parts that are shown change."""
    shape, letter = item.shape, printed(window.mask(brush.scope))
    assert isinstance(shape, scene.Text)
    if len(letters(letter)) > 1:
        raise Mistake(f"a mask is one letter, not {letter!r}", window.mask.trail)
    sides = (window.left, window.right)
    left, right = (None if side(brush.scope) is None else round(brush.value(side, 0, 1e6)) for side in sides)
    clear = areas.window(shape.layout, gaze / shape.height, left, right)
    shown, hidden = [clear], list(areas.beside(clear))
    (hidden if window.other_lines == "masked" else shown).extend(areas.above_and_below(clear))
    yield item._replace(clips=_clips(shown, shape.height))
    if letter.strip():
        same = shape.width, shape.height, shape.text, shape.colour, shape.style, shape.regions
        mask = scene.Mask(*same, letter=letter, fills_spaces=window.spaces == "filled")
        yield Item(".mask", mask, item.at, clips=_clips(hidden, shape.height))


def _clips(boxes: list[layout.Edges], size: float) -> tuple[layout.Edges, ...]:
    scaled = (layout.Edges(*(size * side for side in box)) for box in boxes)
    return tuple(box for box in scaled if box.left < box.right and box.bottom < box.top)


@lru_cache
def _unmarked(text: str, names: tuple[str, ...]) -> tuple[str, dict[str, tuple[int, int]]]:
    """The printed text without its marks, and where each region starts and ends in it."""
    plain, spans, done = "", {}, 0
    for match in _MARKED.finditer(text) if names else ():
        name, inner, closed = match.groups()
        if name not in names:
            raise Mistake(f"{match[0]!r} marks no region of this text.{suggestion(name, names)}")
        if name in spans or not closed or not inner.strip():
            raise Mistake(f"{text[:60]!r} must mark {name} once, as `[{name}:its words]`, with no bracket within")
        before = printed(plain + text[done : match.start()])
        plain, done = printed(before + (inner if before[-1:].strip() else inner.lstrip(" "))), match.end()
        spans[name] = len(plain) - len(plain[len(before) :].lstrip()), len(plain.rstrip())
    return printed(plain + text[done:]), spans


_words = lru_cache(words)


def _numbered(text: str, field: Expression, scope: Scope) -> tuple[int, int] | None:
    if (value := field(scope)) is None:
        return None
    numbers, spans = value if isinstance(value, list) else [value], _words(text)
    if not 0 < len(numbers) <= 2 or not all(isinstance(n, int | float) and n and n % 1 == 0 for n in numbers):
        raise Mistake(f"`words` needs a number from 1, or [first, last], not {described(value)}", field.trail)
    first, last = (round(number - 1 if number > 0 else len(spans) + number) for number in (numbers[0], numbers[-1]))
    return (spans[first][0], spans[last][1]) if 0 <= first <= last < len(spans) else None


def region_window(name: str, items: Sequence[Item]) -> tuple[Item, ...]:
    """The areas that `gaze_on: name` watches, among the items of the region's stimulus."""
    region = name.removesuffix(ONWARD)
    for item in items:
        if pieces := tuple(area for area in item.regions() if area.name == region):
            if name == region or not isinstance(item.shape, scene.Text):
                return pieces
            return tuple(item.area(name, box) for box in areas.onward(item.shape.layout, _first_piece(item, region)))
    return ()


def _first_piece(item: Item, region: str) -> InnerArea:
    return next(area for area in item.inner_areas if area.kind == "region" and area.name == region)


def region_owners(stimuli: Mapping[str, Stimulus]) -> dict[str, str]:
    """For each gaze window that a region gives, the name of its stimulus."""
    return {
        region + ending: name
        for name, stimulus in stimuli.items()
        for region in stimulus.region_names
        for ending in (("", ONWARD) if isinstance(stimulus, Text) else ("",))
    }


class RegionMeasure(Expression):
    """A value such as `target.left`. It uses the names that its text does, and so is known when those are."""

    def __init__(self, owner: str, text: Text, region: str, measure: str, kind: Kind) -> None:
        super().__init__(None)
        self.raw = f"{region}.{measure}"
        self.names = list(
            dict.fromkeys(name for each in (*text.lettering, text.at, text.rotation) for name in each.names)
        )

        def run(scope: Scope) -> complex | float | None:
            item = text.placed(scope, owner)
            return _measured(item, region).get(measure) if item else None

        def check(lookup: Lookup) -> Kind:
            for name in self.names:
                lookup(name)
            return kind

        self._node = Node(run, check)


@lru_cache
def _measured(item: Item, region: str) -> dict[str, complex | float]:
    """Of a region that wraps, they are those of its first piece."""
    assert isinstance(item.shape, scene.Text)
    if not any(area.name == region for area in item.regions()):
        return {}
    area = _first_piece(item, region)
    corners = item.at + area.box.turned(item.turn)
    x, y = corners.real.tolist(), corners.imag.tolist()
    edges = {"left": min(x), "right": max(x), "bottom": min(y), "top": max(y)}
    boundary = edges["right" if item.shape.layout.lines[area.line].from_the_right else "left"]
    return {**edges, "boundary": boundary, "at": item.at + area.box.middle * item.turn}
