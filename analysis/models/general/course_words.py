"""A time course's tests as sentences. A cluster shows that curves differ, and never when they begin to."""

from collections import Counter, defaultdict

from ...clusters import FEWEST
from ...findings import ALPHA, p_in_words
from ...measures.courses.course import Course
from ...words import count, listed, measure_in_words, spaced, upper_first
from ..contract import Tables
from .columns import Columns
from .course_tests import CourseTest
from .spec import COURSE_TABLE, General

MOST_STATED = 6

Tested = list[tuple[str, CourseTest]]
"""Each test with the area, or the `A - B` of two, that it is about."""


def findings(name: str, course: Course, tests: Tested, columns: Columns) -> list[str]:
    found, absent, too_small = Tested(), Tested(), list[int]()
    for area, test in (each for each in tests if not each[1].is_follow_up):
        if can_succeed(test):
            (found if test.p < ALPHA else absent).append((area, test))
        else:
            too_small.append(test.participants)
    said = [_found(course, *each, columns) for each in found[:MOST_STATED]]
    if found[MOST_STATED:]:
        said.append(f"{name}_clusters.csv has {count(len(found) - MOST_STATED, 'more effect')} with p < {ALPHA}.")
    if found:
        said[-1] += " A cluster's ends do not show when an effect begins or ends."
    if absent:
        claims = [f"that {_claim(course, *each, columns)} ({_p(each[1])})" for each in absent[:MOST_STATED]]
        claims += [f"of {count(len(absent) - MOST_STATED, 'other effect')}"] * (len(absent) > MOST_STATED)
        said.append(
            f"From {course.window[0]:g} to {course.window[1]:g} ms after {moment_in_words(course)}, "
            f"cluster permutation tests give no evidence {listed(claims, 'or')}. "
            "That does not show that there is no effect."
        )
    if too_small:
        which = f"{len(too_small)} of the tests" if found or absent else "a permutation test"
        said.append(
            f"With {count(max(too_small), 'participant')}, {which} cannot reach p < {ALPHA}, whatever the effect."
        )
    if any(not test.result and test.participants >= FEWEST for _, test in tests):
        said.append(f"A test between groups needs {FEWEST} participants in each.")
    return [f"Time course “{spaced(name)}”: {each}" if each is said[0] else each for each in said]


def can_succeed(test: CourseTest) -> bool:
    return bool(test.result and test.result.least_p < ALPHA)


def mean_phrases(tables: Tables, model: General) -> dict[str, str]:
    """What to call the measures that are a course's `means`. Those that would read alike keep their names."""
    phrases = {}
    for name, course in model.time_courses.items():
        for area in tables[COURSE_TABLE + name]["area"].unique():
            signal = signal_in_words(course) + f" to {spaced(area)}" * bool(area)
            for mean, (start, end) in course.means.items():
                phrases[course.mean_column(mean, area)] = f"{signal} from {start:g} to {end:g} ms"
    uses = Counter(phrases.values())
    return {column: words for column, words in phrases.items() if uses[words] == 1}


def signal_in_words(course: Course) -> str:
    return "change in " * bool(course.baseline) + course.kind.label


def moment_in_words(course: Course) -> str:
    return f"“{measure_in_words(course.align)}”" if course.align else course.moment


def effect_name(course: Course, area: str, test: CourseTest) -> str:
    return " * ".join(test.factors) or ("area" if area and test.contrast else "baseline" if course.baseline else "zero")


def _claim(course: Course, area: str, test: CourseTest, columns: Columns) -> str:
    subject = f"the share of looks to {spaced(area)}" if area else f"the {course.kind.label}"
    subject += f" toward {spaced(course.toward)}" if isinstance(course.toward, str) else ""
    if not test.factors:
        if test.contrast:
            return f"looks to the areas {spaced(test.contrast).replace(' - ', ' and ')} differ"
        return f"{subject} differs from {'its baseline' if course.baseline else '0'}"
    first, *others = map(columns.words, test.factors)
    return (
        f"the effect of {first} on {subject} depends on {listed(others)}" if others else f"{subject} depends on {first}"
    )


def _found(course: Course, area: str, test: CourseTest, columns: Columns) -> str:
    assert test.result
    clusters, edges = [each for each in test.result.clusters if each.p < ALPHA], course.edges
    words = ("positive", "negative") if test.contrast else ("higher", "lower")
    is_signed, sides = test.contrast or not test.factors, defaultdict[str, list[str]](list)
    for cluster in sorted(clusters):
        side = f", where {test.contrast or 'it'} is {words[cluster.mass < 0]}" * bool(is_signed)
        sides[side].append(f"{edges[cluster.first]:g} to {edges[cluster.last + 1]:g} ms")
    places = [f"at about {listed(spans)}{side}" for side, spans in sides.items()]
    claim = _claim(course, area, test, columns)
    return (
        f"{upper_first(claim)} (cluster permutation test, {count(test.participants, 'participant')}, "
        f"{_p(test)}). That rests on the bins {', and '.join(places)} (0 is {moment_in_words(course)})."
    )


def _p(test: CourseTest) -> str:
    return p_in_words(test.p) if test.heaviest else "no cluster"
