"""What would run, and yet not show or record what its author meant.

These are no part of loading a paradigm, so a stored session replays and resumes whatever is added here.
"""

from collections.abc import Iterator

from ...language.paradigm import Paradigm
from .results import check_results
from .sounds import check_sound_onsets
from .texts import check_texts, check_translation
from .values import check_columns, check_parameters, check_terms, check_trial_lists, check_variables


def check_pitfalls(paradigm: Paradigm) -> Iterator[str]:
    """Complain of what is surely a mistake, and give notes on what may be one."""
    check_texts(paradigm)
    if paradigm.is_too_faulty:  # The rest would stumble over what is missing.
        return
    check_trial_lists(paradigm)
    check_columns(paradigm)
    check_variables(paradigm)
    yield from check_results(paradigm)
    yield from check_sound_onsets(paradigm)
    yield from check_parameters(paradigm)
    yield from check_translation(paradigm)
    yield from check_terms(paradigm)
