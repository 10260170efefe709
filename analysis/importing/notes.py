"""An import's notes on trials."""

from collections import defaultdict

from ..words import some


class TrialNotes:
    """Gathers the trials that share a problem into one note."""

    def __init__(self) -> None:
        self.trial = ""
        """The ID of the one that is being read."""
        self._found: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def add(self, problem: str, detail: str = "", advice: str = "") -> None:
        self._found[problem, advice][self.trial].append(detail)

    def texts(self) -> list[str]:
        return [
            f"{problem} in trial {some([_named(*each) for each in trials.items()])}. {advice}".strip()
            for (problem, advice), trials in self._found.items()
        ]


def _named(trial: str, details: list[str]) -> str:
    first, *others = dict.fromkeys(details)
    return f"{trial} ({first[:100]}{f' and {len(others)} more' if others else ''})" if first else trial
