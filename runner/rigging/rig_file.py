"""Writes rig files. What a person wrote in one, comments included, stays as it is."""

from collections.abc import Mapping
from pathlib import Path
from textwrap import wrap
from typing import Any

import yaml
from pydantic import ValidationError

from ...hardware.rig import Rig
from ..errors import UserError
from ..rigs import load_rig

_MORE = """
# More that a rig can have:
# backup: /mnt/lab-server/oculab
# photodiode: {corner: top-left, size: 1.5 cm}
# markers: {serial: COM3}
"""


def create(path: Path, description: dict[str, Any]) -> None:
    try:
        Rig.model_validate(description)
    except ValidationError as failure:
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in failure.errors())
        raise UserError("\n".join(problems).replace("Value error, ", "")) from None

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(yaml.safe_dump(description, sort_keys=False, allow_unicode=True, default_flow_style=None) + _MORE)


def store_luminance(path: Path, table: Mapping[int, float]) -> None:
    """Put the table under `screen`, in place of any other. The file changes only if it then reads as meant."""
    path = path.resolve()
    before, text = load_rig(path), path.read_bytes().decode("utf-8-sig")
    screen = _entry(yaml.compose(text, yaml.SafeLoader), "screen")
    if not (screen and before.screen):
        raise UserError(f"{path} has no `screen` of its own to put the luminance table in.")
    first, newline = screen[1].value[0][0].start_mark, "\r\n" if "\r\n" in text else "\n"
    indent = newline + " " * first.column
    pairs = ", ".join(f"{level}:\0{reading:g}\0cd/m2" for level, reading in table.items())
    rows = [f"{indent}  {row}".replace("\0", " ") for row in wrap(pairs, 100)]
    entry = f"luminance: {{{''.join(rows)}{indent}  }}"
    if old := _entry(screen[1], "luminance"):
        # A block mapping's own end lies after the comments that follow it.
        last = old[1].value[-1][1] if isinstance(old[1], yaml.MappingNode) and not old[1].flow_style else old[1]
        text = text[: old[0].start_mark.index] + entry + text[last.end_mark.index :]
    else:
        text = text[: first.index] + entry + (", " if screen[1].flow_style else indent) + text[first.index :]
    draft = path.with_name(f".{path.name}")
    try:
        draft.write_bytes(text.encode())
        if load_rig(draft).screen != before.screen.model_copy(update={"luminance": dict(table)}):
            raise UserError(f"The table cannot be placed in {path}. Put this under `screen`:\n{entry}")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _entry(mapping: Any, name: str) -> tuple[Any, Any] | None:
    return next(((key, value) for key, value in mapping.value if key.value == name), None)
