"""Writes reference.md from the language's own definitions. A test fails when the page is out of date."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel

from oculab.analysis.models import MODELS, model_class
from oculab.analysis.models.contract import Model
from oculab.hardware.display.keys import KEYS
from oculab.hardware.rig import Rig
from oculab.hardware.settings import field_docstrings
from oculab.runner.language import stimuli
from oculab.runner.language.exits import ExitKeys
from oculab.runner.language.forms import ENTRY_RESULTS
from oculab.runner.language.functions import FUNCTIONS
from oculab.runner.language.schema import ParadigmFile
from oculab.runner.language.vocabulary import BUILTINS, REGION_PLACES, STATE_RESULTS, STIMULUS_RESULTS


def table(header: list[str], rows: Iterable[Iterable[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(" ".join(str(cell).split()) for cell in line) + " |" for line in lines)


def heading(class_name: str) -> str:
    return "Exit" if class_name == ExitKeys.__name__ else class_name


def holds(schema: Mapping[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(holds(option) for option in schema["anyOf"] if option.get("type") != "null")
    if "$ref" in schema:
        return f"[{(name := heading(schema['$ref'].rpartition('/')[2]))}](#{name.lower()})"
    if "oneOf" in schema:
        return "[stimulus](#stimuli)"
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if "examples" in schema:
        return schema["examples"][0].split()[-1]
    if isinstance(schema.get("type"), list):
        return schema["$comment"]
    inner = [*schema.get("patternProperties", {}).values(), schema.get("additionalProperties"), schema.get("items")]
    if found := next((each for each in inner if isinstance(each, dict) and each), None):
        return f"{'list of' if 'items' in schema else 'names:'} {holds(found)}"
    words = {"string": "text", "integer": "whole number", "boolean": "true or false", "object": "names: value"}
    return words.get(schema.get("type", ""), schema.get("type", "value")).replace("array", "list")


def keys(model: type[BaseModel], schema: Mapping[str, Any], leave_out: Iterable[str] = ()) -> str:
    rows, meanings = [], field_docstrings(model)
    for name, field in model.model_fields.items():
        if name not in leave_out:
            key, default = field.alias or name, field.get_default(call_default_factory=True)
            plain = not isinstance(default, BaseModel | dict) and default not in (None, [], "", False)
            unit = (
                f" {holds(schema['properties'][key])}"
                if type(default) is float and "examples" in schema["properties"][key]
                else ""
            )
            shown = "required" if field.is_required() else f"`{default}{unit}`" if plain else ""
            rows.append([f"`{key}`", holds(schema["properties"][key]), shown, meanings.get(name, "")])
    return table(["Key", "Holds", "Default", "Meaning"], rows)


def models(annotation: Any, *, in_stimulus: bool = False) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        is_stimulus = issubclass(annotation, stimuli.Stimulus)
        if is_stimulus and in_stimulus:  # A group's parts would lead in a circle.
            return
        yield annotation
        for field in annotation.model_fields.values():
            yield from models(field.annotation, in_stimulus=in_stimulus or is_stimulus)
    for argument in get_args(annotation):
        yield from models(argument, in_stimulus=in_stimulus)


def sections(root: type[BaseModel], *, of_stimuli: bool = False) -> Iterator[str]:
    whole = root.model_json_schema()
    for model in dict.fromkeys(models(root)):
        if issubclass(model, stimuli.Stimulus) == of_stimuli:
            common = ["type", *stimuli.Stimulus.model_fields] * of_stimuli
            schema = whole["$defs"].get(model.__name__, whole)
            title = f"`type: {model.__name__.lower()}`" if of_stimuli else heading(model.__name__)
            yield from (f"### {title}", " ".join((model.__doc__ or "").split()), keys(model, schema, common))


def model_sections() -> Iterator[str]:
    yield "Each is chosen, and given its options, under `analysis`. All have these:"
    yield table(["Option", "Meaning"], options(Model, Model.model_fields))
    for name in MODELS:
        model = model_class(name)
        own = [key for key in model.model_fields if key not in Model.model_fields]
        yield from (f"### `model: {name}`", " ".join((model.__doc__ or "").split()))
        yield table(["Option", "Meaning"], options(model, own)) if own else ""
        needs = [
            [f"{need.kind} `{need.name}`" + " (optional)" * need.optional, need.meaning] for need in model().needs()
        ]
        yield table(["Needs", "Which is"], needs) if needs else ""


def options(model: type[Model], names: Iterable[str]) -> Iterator[list[str]]:
    meanings = field_docstrings(model)
    for name in names:
        field = model.model_fields[name]
        default = "" if field.default in (None, {}) else f" By default `{field.default}`."
        yield [f"`{name}`", meanings.get(name, "") + default]


def reference() -> str:
    results = {f"STATE.{name}": each for name, each in STATE_RESULTS.items()}
    results |= {f"{kind.upper()}.{name}": each for kind, own in STIMULUS_RESULTS.items() for name, each in own.items()}
    results |= {f"ENTRY.{name}": each for name, each in ENTRY_RESULTS.items()}
    results |= {f"REGION.{name}": each for name, each in REGION_PLACES.items()}
    shared = keys(stimuli.Stimulus, stimuli.Stimulus.model_json_schema())
    parts = [
        "# Reference",
        "Every key, name and function. [The language](language.md) explains how they work together.\n"
        "`python docs/make_reference.py` writes this page from the definitions.",
        "## Paradigm files",
        *sections(ParadigmFile),
        "## Stimuli",
        "Every stimulus has a `type`, and may have these keys. `NAME.at` gives its position in an expression.\n"
        "A type can also be [a class of your own](extending.md#a-stimulus).",
        shared,
        *sections(ParadigmFile, of_stimuli=True),
        "## Names",
        table(["Name", "Meaning"], ([f"`{name}`", each.meaning] for name, each in BUILTINS.items())),
        "## Results",
        table(["Name", "Meaning"], ([f"`{name}`", each.meaning] for name, each in results.items())),
        "## Functions",
        table(["Function", "Gives"], ([f"`{each.usage}`", each.meaning] for each in FUNCTIONS.values())),
        "## Keys",
        "Letters, digits, `num_0` to `num_9`, the EyeLink's `button_1` to `button_8`, "
        + ", ".join(f"`{key}`" for key in KEYS if len(key) > 1 and "_" not in key)
        + ".",
        "## Models",
        *model_sections(),
        "## Rig files",
        *sections(Rig),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8", newline="\n")
