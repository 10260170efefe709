"""What each stimulus looked or sounded like, and where it was."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePath

from ....analysis.methods.sentences import gap, join
from ....analysis.words import count, listed, spaced, upper_first
from ...language import kinds
from ...language import stimuli as types
from ...language.expression import Expression
from ...language.media import Playable, Sound, Video
from ...language.stimulus import Stimulus
from ...language.text import Text
from .pages import MOST_VERSIONS, answer, questions, quoted, quoted_together, versions
from .phrases import Phrases, are_numbers, in_units
from .places import CENTRE, at_points, colour, direction, place, points
from .trials import Tree, tree_of

_MARK = re.compile(r"\[[A-Za-z]\w*:([^\[\]]*)\]")


def setting(say: Phrases) -> Iterator[str]:
    spec = say.spec
    yield f"The background was {_paint(say, spec.background)}."
    yield f"Unless another colour is given, stimuli and text were {_paint(say, spec.foreground)}."
    if named := [f"{spaced(name)} was {_paint(say, each)}" for name, each in spec.colours.items()]:
        yield f"Of the colours, {'; '.join(named)}."
    yield f"Text was set in {_font(say, spec.font)}."
    yield "Sizes and positions are in degrees of visual angle."


def shown(say: Phrases) -> Iterator[str]:
    """A few sentences on each stimulus that the phase's states show."""
    rest = say.phase.rest
    names = [name for state in (*say.phase.trial.values(), *([rest] if rest else [])) for name in state.show]
    first_made = dict[str, str]()
    for name in dict.fromkeys(names):
        stimulus = say.spec.stimuli[name]
        if is_perceived(say, stimulus) or isinstance(stimulus, types.Area):
            with say.trials.showing(stimulus):
                text = join(*_whole(say, name, stimulus, first_made))
            yield join(text, _proviso(say, stimulus))
    yield from _unknown_content(say)
    if any(say.truth(each.when) is not False for each in say.phase.design.pilot_only):
        yield gap("the real stimuli, since these sessions may have shown the stand-ins for pilots")


def is_perceived(say: Phrases, stimulus: Stimulus) -> bool:
    with say.trials.showing(stimulus.model_copy(update={"when": None})):
        is_off = say.truth(stimulus.opacity) is False or (stimulus.when and say.truth(stimulus.when) is False)
    return not (is_off or isinstance(stimulus, types.Area))


def _proviso(say: Phrases, stimulus: Stimulus) -> str:
    if not stimulus.when or (say.truth(stimulus.when) and not stimulus.copies):
        return ""
    return f"It was presented only if {say.condition(stimulus.when) or gap('the condition')}."


def _whole(say: Phrases, name: str, stimulus: Stimulus, first_made: dict[str, str]) -> Iterator[str]:
    """`first_made` has, for each make-up of a group, the first stimulus that had it."""
    subject, is_seen = upper_first(say.stimulus(name)), not isinstance(stimulus, types.Beep | Sound)
    where = is_seen and (place(say, stimulus.at) or gap("its position"))
    if where and isinstance(stimulus, Text) and stimulus.anchor != "centre":
        where = f"with its {stimulus.anchor} {'corner' if ' ' in stimulus.anchor else 'edge'} {where}"
    if where and isinstance(stimulus, types.Line):
        where = f"starting {where}"
    if stimulus.copies:
        yield f"{subject} consisted of {say(stimulus.copies, 'their number')} items, {where or 'played together'}."
        yield f"Each was {_look(say, stimulus)}."
    elif isinstance(stimulus, types.Group):
        yield f"{subject} was shown {', '.join([str(where), *_finish(say, stimulus)])}."
        first = first_made.setdefault(form := _form(say, stimulus), name)
        yield f"It was {form if first == name else f'made like {say.stimulus(first)}'}."
    else:
        # Not "the cross was a cross 1 deg wide".
        look = re.sub(rf"^a {re.escape(subject.split()[-1])} (?=\d)", "", _look(say, stimulus))
        yield f"{subject} was {look}{f', {where}' if where else ''}."
    if isinstance(stimulus, Text):
        yield from _reading(say, stimulus)
    if isinstance(stimulus, types.Form):
        yield from questions(say, stimulus)
    if isinstance(stimulus, Playable):
        yield from _playing(say, stimulus)


def _look(say: Phrases, stimulus: Stimulus) -> str:
    return ", ".join([_form(say, stimulus), *_finish(say, stimulus)])


def _finish(say: Phrases, stimulus: Stimulus) -> Iterator[str]:
    if stimulus.colour:
        yield f"in {_paint(say, stimulus.colour)}"
    if say.only(stimulus.rotation) != 0 and not isinstance(stimulus, types.Dots):
        yield f"turned anticlockwise by {_rotation(say, stimulus.rotation)}"
    if say.only(stimulus.opacity) != 1:
        yield f"with an opacity of {say(stimulus.opacity, 'its opacity')}"


def _rotation(say: Phrases, angle: Expression) -> str:
    found = say.trials.outcomes(tree_of(angle))
    is_beyond_a_turn = are_numbers(found) and max(found) > 360
    return in_units([each % 360 for each in found], kinds.ANGLE) if is_beyond_a_turn else say(angle, "its rotation")


def _form(say: Phrases, it: Stimulus) -> str:
    def size(field: Expression) -> str:
        return say(field, "its size")

    match it:
        case types.Circle():
            return f"a {'ring' if it.line_width else 'disc'} {size(it.size)} in diameter{_outline(say, it)}"
        case types.Rectangle() | types.Area():
            is_square = not it.height or it.height.raw == it.width.raw
            sides = f"{size(it.width)} wide" + (f" and {size(it.height)} high" if it.height and not is_square else "")
            shape = "square" if is_square else "rectangle"
            if isinstance(it, types.Area):
                return f"an invisible interest area, a {shape} {sides}"
            return f"{'an outlined' if it.line_width else 'a filled'} {shape} {sides}{_outline(say, it)}"
        case types.Cross():
            return f"a cross {size(it.size)} wide, with lines {size(it.line_width)} thick"
        case types.Line():
            return f"a line {size(it.line_width)} thick and {_reach(say, it.to)}"
        case types.Polygon():
            return _polygon(say, it)
        case Text():
            font = f", in {_font(say, it.font)}" if it.font else ""
            return f"{_lettering(say, it.text)} (font size {size(it.height)}{font})"
        case types.Image() | Video():
            sides = f"fitted within {size(it.width)} by {size(it.height)}" if it.height else f"{size(it.width)} wide"
            if isinstance(it, Video):
                return f"{_files(say, it.file, 'video')}, {sides}"
            if it.file:
                return f"{_files(say, it.file, 'picture')}, {sides}"
            return say.phrase(tree_of(it.pixels)) or f"a picture {gap('how it was made')}, {sides}"
        case Sound():
            return _files(say, it.file, "sound recording")
        case types.Noise():
            return (
                f"a disc of noise {size(it.size)} in diameter ({say(it.tones)} grey levels in squares of "
                f"{size(it.grain)}, with a Michelson contrast of {say(it.contrast, 'its contrast')})"
            )
        case types.Gabor():
            sigma = size(it.sigma) if it.sigma else "a sixth of that"
            return (
                f"a vertical Gabor patch {size(it.size)} in diameter (Gaussian SD {sigma}), with a "
                f"spatial frequency of {say(it.frequency, 'its frequency')}, a phase of {say(it.phase, 'its phase')} "
                f"and a Michelson contrast of {say(it.contrast, 'its contrast')}"
            )
        case types.Dots():
            return (
                f"a round field {size(it.size)} in diameter, of {say(it.count, 'their number')} random dots "
                f"{size(it.dot_size)} wide that moved at {say(it.speed, 'their speed')} and lived for "
                f"{say(it.lifetime, 'their lifetime')}, with a coherence of {say(it.coherence, 'the coherence')} in "
                f"a direction of {say(it.rotation, 'the direction')} anticlockwise from the right"
            )
        case types.Aperture():
            return f"a round window {size(it.size)} in diameter, outside which the display was hidden"
        case types.Beep():
            return (
                f"a tone of {say(it.frequency, 'its pitch')} that lasted {say(it.duration, 'its length')} "
                f"{gap('its sound level')}"
            )
        case types.Slider():
            labels = f", labelled {quoted_together(say, it.labels)}" if it.labels else ""
            unsure = ", with a button for being unsure" * it.unsure
            return f"a scale {size(it.width)} long, from {say(it.low)} to {say(it.high)}{labels}{unsure}"
        case types.Entry():
            return f"a box {size(it.width)} wide for typing {answer(it.asked['value'])} (font size {size(it.height)})"
        case types.Form():
            return f"a form with {count(len(it.questions), 'question')} (font size {size(it.text_height)})"
        case types.Group():
            parts = [_part(say, each) for each in it.parts if is_perceived(say, each)]
            return f"made of {listed(parts)}"
    return f"a custom stimulus {gap('what it looked like')}"


def _part(say: Phrases, part: Stimulus) -> str:
    with say.trials.showing(part):
        where = place(say, part.at) or gap("its position")
        copies = f"{say(part.copies, 'their number')} copies of" if part.copies else ""
        remarks = [*_finish(say, part), *[where.replace("the centre", "its centre")] * (where != CENTRE)]
        form = _form(say, part)
    if part.when:
        remarks.append(f"only if {say.condition(part.when) or gap('the condition')}")
    return join(copies, form, f"({', '.join(remarks)})" * bool(remarks)).replace(") (", "; ")


def _paint(say: Phrases, field: Expression) -> str:
    return colour(say, field) or gap("the colour")


def _outline(say: Phrases, shape: types.Circle | types.Rectangle) -> str:
    fill = f", filled with {_paint(say, shape.fill)}" if shape.fill else ""
    return f" (line width {say(shape.line_width, 'the line width')}{fill})" if shape.line_width else ""


def _reach(say: Phrases, end: Expression) -> str:
    match tree := say.resolved(tree_of(end)):
        case ast.Call(func=ast.Name(id="polar"), args=[length, angle]):
            return f"{say(length, 'its length')} long{direction(say, angle)}"
    where = at_points(points(say, tree))
    return f"reaching to {where.replace('the centre', 'its start')}" if where else gap("its length and direction")


def _polygon(say: Phrases, polygon: types.Polygon) -> str:
    if words := say.phrase(tree_of(polygon.points)):
        return words
    corners, scale = say.only(polygon.points), say.only(polygon.scale)
    if not (isinstance(corners, list) and scale):
        return f"a filled shape {gap('its outline and size')}"
    found = scale * types.positions(corners, "")
    width, height = (in_units([float(each.max() - each.min())], kinds.ANGLE) for each in (found.real, found.imag))
    return f"a filled shape with {len(found)} corners, {width} wide and {height} high"


def _font(say: Phrases, fonts: list[Expression]) -> str:
    names = [name for each in fonts for name in versions(say, each)]
    names = [spaced(PurePath(name).stem) if re.search(r"\.[ot]t[fc]$", name, re.I) else name for name in names]
    return listed(names, "or") or (gap("the font") if fonts else "DejaVu Sans")


def _lettering(say: Phrases, template: Expression) -> str:
    if words := say.phrase(_field_of(template)):
        return words
    found = [_MARK.sub(r"\1", text) for text in versions(say, template)]
    words = quoted(say, template)
    if len(found) > MOST_VERSIONS:
        example = f"“{min(filter(None, found), key=len):.200}”"
        # Texts that differ only in a number, such as a running score, are no set of materials to be counted.
        if len({re.sub(r"[+-]?\d[\d.,]*", "0", text) for text in found}) <= MOST_VERSIONS:
            return f"a text whose numbers varied, such as {example}"
        return f"one of {len(found):,} texts, such as {example}"
    if found:
        return f"the text {listed([f'“{text}”' for text in found], 'or')}"
    if words == "“…”":
        match say.resolved(_field_of(template)):
            case ast.IfExp(body=ast.Constant(value=str(first)), orelse=ast.Constant(value=str(second))):
                return f"the text “{first}” or “{second}”"
        return f"a text that depended on the trial {gap('what it said')}"
    return f"the text {words}"


def _field_of(template: Expression) -> Tree:
    """The expression of a text that is nothing else."""
    whole = re.fullmatch(r"\{([^{}:]+)\}", str(template.raw).strip())
    return tree_of(whole[1] if whole else None)


def _files(say: Phrases, file: Expression, noun: str) -> str:
    number = len(versions(say, file))
    return f"one of {count(number, noun)}" if number > 1 else f"a {noun}"


def _reading(say: Phrases, text: Text) -> Iterator[str]:
    if max(map(len, versions(say, text.text)), default=0) > 40 or text.regions or text.window:
        yield f"Lines were at most {say(text.width)} long, and {say(text.line_spacing)} font sizes apart."
    for name, region in text.regions.items():
        if region.preview:
            yield f"In a preview, {say.stimulus(name)} was replaced by {_lettering(say, region.preview)}."
    if window := text.window:
        left, right = (
            "all" if say.trials.outcomes(tree_of(side)) == [None] else say(side, "their number")
            for side in (window.left, window.right)
        )
        mask = "blanks" if versions(say, window.mask) == [""] else quoted(say, window.mask)
        yield (
            f"It was read through a moving window of {left} characters to the left and {right} to the right of the "
            f"one {place(say, window.at) or gap('what the window followed')}. The other letters were replaced by "
            f"{mask}, spaces were {window.spaces}, and other lines were {window.other_lines}."
        )


def _playing(say: Phrases, played: Playable) -> Iterator[str]:
    if say.only(played.volume) != 1:
        yield f"Its amplitude was multiplied by {say(played.volume, 'its volume')}."
    for name, time in played.moments.items():
        yield f"The {say.name(name)} came {say(time, 'when')} after its start."
    if isinstance(played, Video) and played.areas:
        regions = f" ({listed([spaced(name) for name in played.regions])})" if played.regions else ""
        yield f"Interest areas{regions} moved with it, linearly between key frames."


def _unknown_content(say: Phrases) -> Iterator[str]:
    """No session knows what its files were about."""
    used = [say.spec.stimuli[name] for state in say.phase.trial.values() for name in state.show]
    found = {type(each) for whole in used for each in (whole, *whole.inner())}
    nouns = {types.Image: "pictures", Video: "videos", Sound: "sound recordings"}
    if media := [noun for kind, noun in nouns.items() if kind in found]:
        level = ", and their length and sound level" * bool({Video, Sound} & found)
        yield gap(f"the source and content of the {listed(media)}{level}")
