"""Reads the vendor's text format, plain or gzipped, a piece at a time."""

import gzip
import math
import re
import zlib
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np

from ..errors import DataError
from .asc_scanner import Scan, flag_changes, scan, unpack_shape
from .recording import EYES, Block, Collector, Recording

PIECE_BYTES = 1 << 21
LONGEST_LINE = 1 << 20
MOST_PROBLEMS = 100_000
NO_FLAGS = -1
NEW_LAYOUT = 10  # So many like lines in a row are not damage.
LONGEST_MESSAGE = 2000  # letters, with all its lines
SAME_MOMENT = 10_000  # ms. A number so near a message's time is a timestamp.

_EYE = {"L": "left", "R": "right"}
_MESSAGE = re.compile(r"MSG\s+(\d+(?:[.,]\d+)?)(?:\s+(.*))?", re.DOTALL)
_GAZE_COLUMNS = re.compile(r"(\t *[-\d.,]+){3}")
_NOTHING = (math.nan,)
_DAMAGED_SAMPLE = "this sample is cut short or damaged"
_PASSED_OVER = {"SFIX", "SSACC", "SBLINK", "FIXUPDATE", "UFIX", ">>>>>>>"}


def read_asc(path: Path, encoding: str, *, gzipped: bool) -> Recording:
    reader = _Reader(Collector(path, encoding))
    for piece in reader.pieces(gzipped):
        reader.read(piece)
    return reader.found.finish(list(reader.flag_codes))


def _number(word: str) -> float:
    return math.nan if word in (".", ",", "NA") else float(word.replace(",", "."))


def _is_cut_short(line: bytes) -> bool:
    """For a last line without a line end. A whole sample ends in flags or decimals; events are padded."""
    if line[:1].isdigit():
        return not re.search(rb"([.,]\d+|[.A-Z]{3})\Z", line[-20:])
    return line.startswith((b"EFIX", b"ESACC", b"END")) and len(line.rpartition(b"\t")[2]) < 7


class _Reader:
    def __init__(self, found: Collector) -> None:
        self.found = found
        self.flag_codes: dict[str, int] = {}
        self._lines_before = 0
        self._block: Block | None = None
        self._eyes: tuple[str, ...] = ()
        self._declared: dict[str, list[str]] = {"SAMPLES": [], "EVENTS": []}
        self._scale = {"PRESCALER": 1.0, "VPRESCALER": 1.0}
        self._shape: int | None = None
        self._message_line = -1

    def pieces(self, gzipped: bool) -> Iterator[bytes]:
        """Whole lines, about PIECE_BYTES at a time."""
        waiting, damage = bytearray(), None
        with (gzip.open if gzipped else open)(self.found.path, "rb") as file:
            try:
                while more := file.read1(PIECE_BYTES):
                    waiting += more
                    if len(waiting) >= PIECE_BYTES:
                        # A CR at the very end may be half of a CRLF.
                        end = max(waiting.rfind(b"\n"), waiting.rfind(b"\r", 0, -1)) + 1
                        yield bytes(waiting[:end])
                        del waiting[:end]
                        if len(waiting) > LONGEST_LINE:
                            raise DataError(f"{self.found.path} is not an ASC file: it has a line of over 1 MB")
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                damage = error
        end = max(waiting.rfind(b"\n"), waiting.rfind(b"\r")) + 1
        yield bytes(waiting[:end])
        last = bytes(waiting[end:]).strip(b" \t\0\x1a")
        if _is_cut_short(last):
            self._problem(0, "the last line is cut short")
        elif last:
            yield last + b"\n"
            if last.startswith(b"MSG"):
                self._problem(-1, "this message has no line end, and may be cut short")
        if damage:
            self._problem(0, f"the compressed file is damaged or ends early ({damage})")

    def read(self, piece: bytes) -> None:
        if not self._lines_before:
            piece = piece.removeprefix(b"\xef\xbb\xbf")
        scanned = scan(piece)
        taken = 0
        for start, end, line, samples_before in scanned.others.tolist():
            text = self.found.decode(piece[start:end])
            words = text.split()
            if not words or words[0] in _PASSED_OVER:
                self._message_line += self._message_line == self._lines_before + line - 1
                continue
            if words[0] in ("START", "END", "SAMPLES", "EVENTS"):
                self._samples(piece, scanned, taken, samples_before)
                taken = samples_before
            try:
                self._line(text, words, line)
            except (ValueError, LookupError):
                self._problem(line, _DAMAGED_SAMPLE if text[0].isdigit() else f"cannot read {text[:80]!r}")
        self._samples(piece, scanned, taken, len(scanned.shapes))
        self._lines_before += scanned.line_count

    def _problem(self, line: int, what: str) -> None:
        problems = self.found.problems
        problems.append(f"line {self._lines_before + line + 1}: {what}")
        if len(problems) > MOST_PROBLEMS:
            raise DataError(
                f"{self.found.path} is not an ASC file, or is badly damaged: over {MOST_PROBLEMS} lines "
                f"cannot be read. The first is {problems[0]}"
            )

    def _line(self, text: str, words: list[str], line: int) -> None:
        found, keyword = self.found, words[0]
        if keyword in ("EFIX", "ESACC", "EBLINK"):
            found.events.append(self._event(words))
        elif keyword == "MSG" and (message := _MESSAGE.match(text.strip())):
            found.messages.append((_number(message[1]), message[2] or ""))
            self._message_line = self._lines_before + line
        elif keyword == "INPUT":
            found.inputs.append((_number(words[1]), "input", math.nan, _number(words[2])))
        elif keyword == "BUTTON":
            found.inputs.append((_number(words[1]), "button", _number(words[2]), _number(words[3])))
        elif keyword.startswith("**"):
            found.header += filter(None, [text.strip("* \t")])
        elif keyword in ("START", "END", "SAMPLES", "EVENTS", "PUPIL", *self._scale):
            self._block_line(words)
        elif keyword[0] in "#;/":  # The format's three marks for a comment.
            pass
        elif self._continues_message(text, words, line):
            time, earlier = found.messages[-1]
            found.messages[-1] = time, f"{earlier}\n{text.strip()}"
            self._message_line += 1
        else:
            raise ValueError

    def _continues_message(self, text: str, words: list[str], line: int) -> bool:
        """A message's later lines have no mark. A damaged line is told from them by its timestamp or its columns."""
        if self._message_line != self._lines_before + line - 1 or not self.found.messages:
            return False
        time, earlier = self.found.messages[-1]
        if len(earlier) > LONGEST_MESSAGE or earlier.startswith(("TRIALID", "TRIAL_RESULT")):
            return False
        are_numbers = bool(re.fullmatch(r"[-+\s\d.,e]+", text))
        if are_numbers or earlier.startswith("!CAL"):  # Anywhere but in a calibration's report, a piece of a sample.
            return are_numbers and earlier.startswith("!CAL")
        if _GAZE_COLUMNS.search(text):
            return False
        stamps = (float(word) for word in words[:3] if re.fullmatch(r"\d{3,12}(\.\d)?", word, re.ASCII))
        return text.expandtabs().isprintable() and not any(abs(stamp - time) < SAME_MOMENT for stamp in stamps)

    def _event(self, words: list[str]) -> tuple:
        eye, start, _ = head = _EYE[words[1]], _number(words[2]), _number(words[3])
        if not self.found.blocks:
            self._open_block().start = start
        block = self.found.blocks[-1]
        if block.stop == block.first and not self._declared["SAMPLES"]:
            block.eyes = tuple(each for each in EYES if each in (eye, *block.eyes))
        if words[0] == "EBLINK" and len(words) > 4:
            return "blink", *head, *_NOTHING * 9
        self._eyes = self._eyes or (eye,)
        places, fields = (2, 3) if words[0] == "EFIX" else (4, 6)
        values = [_number(word) for word in words[5:]]
        if len(values) < fields:
            raise ValueError
        # An HREF event has all its fields again, as gaze. The set is taken that is in the samples' units.
        if "HREF" in self._declared["EVENTS"] and len(values) >= 2 * fields and "HREF" not in self._declared["SAMPLES"]:
            values, block.event_units = values[fields:], "gaze"
            block.units = block.units if self._declared["SAMPLES"] else "gaze"
        where = [value / self._scale["PRESCALER"] for value in values[:places]]
        if words[0] == "EFIX":
            return "fixation", *head, *where, values[2], *_NOTHING * 6
        return "saccade", *head, *_NOTHING * 3, *where, values[4], values[5] / self._scale["VPRESCALER"]

    def _block_line(self, words: list[str]) -> None:
        keyword = words[0]
        if keyword == "START":
            self._block, self._declared = None, {"SAMPLES": [], "EVENTS": []}
        elif keyword == "END" and not self._block:
            return
        elif keyword == "SAMPLES" and self._block and self._block.stop > self._block.first:
            self._block = None
        block = self._open_block()
        eyes = tuple(eye for eye in EYES if eye.upper() in words)
        if eyes and not (keyword == "EVENTS" and self._declared["SAMPLES"]):
            block.eyes = self._eyes = eyes
        if keyword == "START":
            block.start = _number(words[1])
        elif keyword == "PUPIL":
            block.pupil = words[1].lower()
        elif keyword in self._scale:
            self._scale[keyword] = _number(words[1]) or 1.0
        elif keyword == "END":
            self._block = self._shape = None
            block.end = _number(words[1])
            if "RES" in words:
                block.resolution_x, block.resolution_y = map(_number, words[words.index("RES") + 1 :][:2])
        else:
            self._declared[keyword] = words
            if keyword == "EVENTS" and words[1] == "HREF":
                block.event_units = "href"
            if keyword == "SAMPLES" or not self._declared["SAMPLES"]:
                block.units = words[1].lower() if words[1] in ("HREF", "PUPIL") else "gaze"
                block.rate = _number(words[words.index("RATE") + 1]) if "RATE" in words else math.nan

    def _open_block(self) -> Block:
        if not self._block:
            self._block, self._shape = self.found.begin_block(Block()), None
        return self._block

    def _samples(self, piece: bytes, scanned: Scan, start: int, stop: int) -> None:
        """Take the sample lines between two lines of a block's header, or the ends of a piece."""
        if start == stop:
            return
        self._restore_vanished_flags(scanned, start, stop)
        shapes = scanned.shapes[start:stop]
        firsts = np.concatenate([[0], np.flatnonzero(shapes[1:] != shapes[:-1]) + 1])
        lengths, kinds = np.diff(firsts, append=len(shapes)), shapes[firsts]
        if self._shape is None:
            self._open_block()
            # The first long run of like lines. Of two equally short runs, the narrower was cut.
            self._shape = int(
                max(zip(np.minimum(lengths, NEW_LAYOUT), -firsts * (lengths >= NEW_LAYOUT), kinds & 255, kinds))[3]
            )
        taken = start
        for first, kind in zip((start + firsts[lengths >= NEW_LAYOUT]).tolist(), kinds[lengths >= NEW_LAYOUT].tolist()):
            if kind != self._shape:
                self._rows(piece, scanned, taken, first)
                # A file of samples only has no header where its columns change.
                if unpack_shape(kind)[:2] != unpack_shape(self._shape or 0)[:2]:
                    self._block = None
                    self._open_block()
                taken, self._shape = first, kind
        self._rows(piece, scanned, taken, stop)

    def _restore_vanished_flags(self, scanned: Scan, start: int, stop: int) -> None:
        """Some converters write no flags while the eye is lost. Such lines get the shape of the others."""
        shapes = scanned.shapes[start:stop]
        has_flags = shapes >> 16 > 0
        if has_flags.all():
            return
        usual = int(np.quantile(shapes[has_flags], 0.5, method="lower")) if has_flags.any() else self._shape or 0
        is_lost = np.isnan(scanned.numbers[1, start:stop])
        rows = start + np.flatnonzero(~has_flags & is_lost & (shapes & 255 == usual & 255))
        scanned.shapes[rows], scanned.flags[:, rows] = usual, NO_FLAGS

    def _rows(self, piece: bytes, scanned: Scan, start: int, stop: int) -> None:
        readable = scanned.shapes[start:stop] == (self._shape or 0)
        for line in scanned.lines[start:stop][~readable][: MOST_PROBLEMS + 1].tolist():
            self._problem(line, _DAMAGED_SAMPLE)
        if self._shape is None or not readable.any():
            return
        rows = slice(start, stop) if readable.all() else start + np.flatnonzero(readable)
        names = self._names(self._shape, int(scanned.lines[start]))
        columns = {name: scanned.numbers[place, rows] / self._divisor(name) for place, name in enumerate(names)}
        for group, length in enumerate(unpack_shape(self._shape)[2:]):
            if length:
                codes = self._flags(piece, np.ascontiguousarray(scanned.flags[group, rows]), length)
                columns["target_flags" if group else "flags"] = codes
        self.found.add_samples(columns)

    def _names(self, shape: int, line: int) -> list[str]:
        """The columns that the lines really have. A header may promise more, or there may be no header."""
        count, before_flags, flags, _ = unpack_shape(shape)
        block = self._open_block()
        if before_flags >= 7 and (flags == 5 or block.eyes == EYES or not (flags or block.eyes)):
            block.eyes = EYES
        elif len(block.eyes) != 1:
            block.eyes = self._eyes if len(self._eyes) == 1 else EYES[:1]
            if len(self._eyes) != 1:
                self._problem(line, "the file does not say which eye these samples are of; they are called left")
        names = ["time", *(f"{eye}_{measure}" for eye in block.eyes for measure in ("x", "y", "pupil"))]
        target = ["target_x", "target_y", "target_distance"]
        groups = {
            "VEL": [f"{eye}_{axis}_velocity" for eye in block.eyes for axis in "xy"],
            "RES": ["resolution_x", "resolution_y"],
            "INPUT": ["input"],
            "HTARGET": target,
        }
        last = target if count - before_flags == 3 else []
        spare = count - len(names) - len(last)
        promised = [key for key in groups if key in self._declared["SAMPLES"] and not (flags and key == "HTARGET")]
        fitting = (
            chosen
            for unnamed in (0, 1)  # The buttons' column, for one, is never declared.
            for size in range(len(promised), 0, -1)
            for chosen in combinations(promised, size)
            if sum(len(groups[key]) for key in chosen) == spare - unnamed
        )
        names += [name for key in next(fitting, ()) for name in groups[key]]
        return names + [f"column_{place + 1}" for place in range(len(names), count - len(last))] + last

    def _divisor(self, name: str) -> float:
        if name.endswith("velocity"):
            return self._scale["VPRESCALER"]
        return self._scale["PRESCALER"] if name[-2:] in ("_x", "_y") and "target" not in name else 1.0

    def _flags(self, piece: bytes, starts: np.ndarray, length: int) -> np.ndarray:
        present = starts[starts != NO_FLAGS]
        changes = flag_changes(np.frombuffer(piece, np.uint8), present, length)
        texts = (piece[start : start + length].decode() for start in present[changes].tolist())
        codes = [self.flag_codes.setdefault(text, len(self.flag_codes)) for text in texts]
        column = np.full(len(starts), NO_FLAGS, np.int32)
        column[starts != NO_FLAGS] = np.repeat(codes, np.diff(changes, append=len(present)))
        return column
