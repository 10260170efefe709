"""Finds paradigms and rigs, by a built-in name or by a path."""

from pathlib import Path

from .errors import UserError, suggestion

_EXPERIMENTS = Path(__file__).parent.parent / "experiments"
_CONFIGS = Path(__file__).parent.parent / "configs"


def built_in_paradigms() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in _EXPERIMENTS.glob("*/*.yaml")))


def demo_paradigm() -> str:
    """The runner knows no study by name, so the studies' folder says which one the demo shows."""
    return (_EXPERIMENTS / "demo.txt").read_text(encoding="utf-8").strip()


def built_in_rigs() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in _CONFIGS.glob("*.yaml")))


def find_paradigm(name: str | Path, folder: Path = Path()) -> Path:
    """A built-in paradigm, a file, or a folder that holds paradigm.yaml."""
    inside = folder / name / "paradigm.yaml"
    # A study's data folder is often called after its paradigm, so only a folder with the file in it counts.
    return inside if inside.is_file() else _find("paradigm", name, folder, built_in_paradigms())


def find_rig(name: str | Path) -> Path:
    return _find("rig", name, Path(), built_in_rigs())


def _find(what: str, name: str | Path, folder: Path, built_in: dict[str, Path]) -> Path:
    if (folder / name).is_file():
        return folder / name
    if str(name) in built_in:
        return built_in[str(name)]
    raise UserError(f"{str(name)!r} is neither a file nor a built-in {what}.{suggestion(str(name), built_in)}")
