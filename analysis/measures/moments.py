"""When a state, message or response came in each attempt."""

import re

import numpy as np
import pandas as pd

from ..sessions.reader import Session

RESPONSE = "response"

_SHIFTED = re.compile(r"(.+?)\s*([+-])\s*(\d+(?:\.\d+)?)\s*(ms|s)")


def find_moments(session: Session, name: str, after: pd.Series | None = None) -> pd.Series:
    """By attempt, the time in ms at which this first came, or NaN. With `after`, the first time later than that.

    `name` is a state (its onset), `STATE.end` (the event that ended it), a message's first words (`*` stands for any
    text), or `response` (a key or click that ended a state), in this order. `+200ms` or `-1s` after it shifts it.

    >>> find_moments(session, "go").dropna()
    """
    found = _occurrences(session, name)
    if found.empty and (shifted := _SHIFTED.fullmatch(name)):
        base, sign, size, unit = shifted.groups()
        found = _occurrences(session, base) + float(sign + size) * (1000 if unit == "s" else 1)
    if after is not None:
        found = found[found.to_numpy() > after.reindex(found.index).to_numpy()]
    attempts = pd.Index([row["attempt"] for row in session.attempts], name="attempt")
    return found.groupby(level=0).min().reindex(attempts).astype(float).rename("time")


def moment_names(session: Session) -> set[str]:
    """Its states, and the first word of each message, to suggest in place of a name that never comes.

    A word that carries the trial's number, as `CUE_12` does, has a `*` for it.
    """
    messages = trial_messages(session)
    firsts = messages.assign(word=messages["text"].str.split(n=1).str[0]).dropna().drop_duplicates(["attempt", "word"])
    general = firsts["word"].astype("str").str.replace(r"\d+", "*", regex=True)
    is_numbered = ~firsts["word"].duplicated(keep=False) & general.duplicated(keep=False)
    words = set(general.where(is_numbered, firsts["word"]))
    return {*session.states["state"], *(word for word in words if word[0].isalpha())}


def trial_messages(session: Session) -> pd.DataFrame:
    """`attempt`, `time` and `text`. An import files what precedes its first trial under that one, which is left out."""
    if "messages" not in session.meta["streams"]:
        return pd.DataFrame({"attempt": np.empty(0, int), "time": np.empty(0), "text": pd.Series(dtype="str")})
    messages = session.messages[["attempt", "time", "text"]]
    leading = session.meta.get("recording", {}).get("leading_messages", 0)
    return messages[(messages["attempt"] > 1) | (messages.index >= leading)]


def _occurrences(session: Session, name: str) -> pd.Series:
    """Every time of it, with the attempt as the index."""
    states = session.states.set_index("attempt")
    for state, column in ((name, "start"), (name.removesuffix(".start"), "start"), (name.removesuffix(".end"), "end")):
        if (is_it := states["state"] == state).any():
            return states[column][is_it]
    messages = trial_messages(session).set_index("attempt")
    words = re.compile(r"\s+".join(map(re.escape, name.split())).replace(r"\*", ".*?") + r"(?!\w)")
    texts = [text for text in messages["text"].unique() if words.match(text)]
    if texts or name != RESPONSE:
        return messages["time"][messages["text"].isin(texts)]
    phases = {row["attempt"]: session.description.phase(row.get("phase")) for row in session.attempts}
    by_hand = [
        line > 0
        and state in (own := phases[attempt].states)
        and own[state].exits[int(line) - 1].event in ("key", "click")
        for attempt, state, line in zip(states.index, states["state"], states["exit"])
    ]
    return states["end"][np.array(by_hand, bool)]
