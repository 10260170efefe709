"""Where a session stands: the queue of trials, the variables and the staircases."""

from collections import Counter, deque
from collections.abc import Mapping
from typing import Any

from ...analysis.sessions.format import DROPPED, INTERRUPTED, why_dropped
from ..language.paradigm import Paradigm
from ..language.scope import DETAILS, Scope, Values, packed, stream, unpacked
from ..language.staircase_keys import Staircase
from .constraints import Constraints, Shown
from .lists import has_shown_its_item
from .plan import Block, Identity, starting_variables
from .positions import draw_positions
from .staircases import number, updated

NO_PLACE = "the order constraints left no place for it"


class Schedule:
    """It changes only through `settle`, from what each attempt stores. So stored attempts rebuild it exactly."""

    def __init__(self, paradigm: Paradigm, plan: list[Block], who: Identity) -> None:
        self.whole, self.plan, self.who = paradigm, plan, who
        # An included paradigm has its own variables and staircases.
        self._variables = {part.label: starting_variables(part) for part in paradigm.parts}
        self._staircases: dict[str, dict[str, Values]] = {part.label: {} for part in paradigm.parts}
        self.attempts = 0
        self.draws = 0
        """Keys the random streams. An interrupted attempt does not count, so it comes again as it was."""
        self.valid = 0
        """Valid trials, without practice."""
        self.failed = 0
        self.dropped: dict[int, str] = {}
        """By its last attempt, why a trial outside practice does not come again."""
        self.block_index, self.valid_in_block = -1, 0
        self.turn = 0
        """How many of the block's attempts have been settled: the next one's place in a timetable."""
        self._failures: Counter[int] = Counter()
        self._queue: deque[int] = deque()
        self._shown: list[Shown] = []
        self._open_next_block()

    @property
    def finished(self) -> bool:
        return not self._queue

    @property
    def block(self) -> Block:
        return self.plan[min(self.block_index, len(self.plan) - 1)]

    @property
    def paradigm(self) -> Paradigm:
        """That of the present block: the `whole`, or one that it includes."""
        return self.whole.owner(self.block.phase)

    @property
    def variables(self) -> Values:
        return self._variables[self.paradigm.label]

    @property
    def planned(self) -> int:
        """The next trial's place in its block's plan."""
        return self._queue[0]

    @property
    def is_last_in_block(self) -> bool:
        """Whether no trial is queued behind the next."""
        return len(self._queue) == 1

    @property
    def remaining(self) -> int:
        return len(self._queue) + sum(len(block.trials) for block in self.plan[self.block_index + 1 :])

    @property
    def key(self) -> tuple[Any, ...]:
        return *self.who[:3], self.draws

    def block_scope(self) -> Scope:
        return Scope(self.paradigm, self.paradigm.phases[self.block.phase], self.block.values | self.variables)

    def session_scope(self) -> Scope:
        """For what belongs to the `whole`, such as its last page."""
        if self.paradigm.label == self.whole.label:
            return self.block_scope()
        frame = self.whole.frame
        values = {name: value for name, value in self.block.values.items() if name in (DETAILS, *frame.names.kinds)}
        return Scope(self.whole, frame, values | self._variables[self.whole.label])

    def next_values(self, staircases_from: str = "start") -> Values:
        """All that is known of the next attempt, before any generator runs. A check tries a staircase's ends too."""
        scope = self.block_scope()
        scope |= (values := self.block.trials[self.planned] | {"trial": self.valid_in_block + 1})
        for name, staircase in self.paradigm.spec.staircases.items():
            track = self._staircases[self.paradigm.label].get(_track(name, staircase, scope))
            scope[name] = values[name] = track["value"] if track else number(getattr(staircase, staircases_from), scope)
            if staircase.per:
                values[f"{name}_track"] = scope.optional(staircase.per)
        values |= scope.draw(scope.phase.spec.design.draw, *self.key)
        for name, positions in scope.phase.spec.design.positions.items():
            scope[name] = values[name] = draw_positions(positions, scope, stream(*self.key, name))
        seed = int(stream(*self.key, "stimuli").integers(2**32))
        return self.block.values | self.variables | values | {"(seed)": seed}

    def consequences(self, scope: Scope, failure: str | None) -> Values:
        """What follows from the attempt whose results are in `scope`, for `settle`."""
        variables, staircases = self.variables, self._staircases[self.paradigm.label]
        if failure is None and not scope["practice"]:
            variables = variables | {name: scope.evaluate(formula) for name, formula in scope.phase.spec.update.items()}
            for name, staircase in self.paradigm.spec.staircases.items():
                track = _track(name, staircase, scope)
                state = staircases.get(track, {}) | {"value": scope[name]}
                staircases = staircases | {track: updated(name, scope, state, scope.optional(staircase.correct))}
        repeat = {}
        if failure:
            repeat = {DROPPED: why} if (why := self._why_dropped(scope)) else self._put_back()
        return {"repeat_at": None, **repeat, "variables": packed(variables), "staircases": staircases}

    def settle(self, attempt: Mapping[str, Any]) -> None:
        """Take account of one stored attempt."""
        self.attempts = attempt["attempt"]
        self.failed += not attempt["valid"]
        if attempt["failure"] == INTERRUPTED:
            return
        engine, planned = attempt["engine"], self._queue.popleft()
        self.draws += 1
        label = self.paradigm.label
        self._variables[label], self._staircases[label] = unpacked(engine["variables"]), engine["staircases"]
        self.turn += 1
        self.valid_in_block += attempt["valid"]
        self.valid += attempt["valid"] and not attempt["practice"]
        self._failures[planned] += not attempt["valid"]
        if why := why_dropped(attempt):
            self.dropped[self.attempts] = why
        self._shown.append(Shown(planned, attempt["valid"]))
        if "queue" in engine:
            self._queue = deque(engine["queue"])
        elif engine["repeat_at"] is not None:
            self._queue.insert(engine["repeat_at"], planned)
        self._open_next_block()

    def pass_over(self, phase: str) -> None:
        """Leave out the rest of a phase, for a storyboard. Nothing stores this, so such a session cannot be resumed."""
        while not self.finished and self.block.phase == phase:
            self._queue.clear()
            self._open_next_block()

    def _why_dropped(self, scope: Scope) -> str | None:
        design = scope.phase.spec.design
        if design.lists and "failed_trials" not in design.model_fields_set and has_shown_its_item(scope):
            return "its item had been shown"
        if design.failed_trials != "repeat_in_block":
            return "this design repeats no failed trial"
        return "it reached `max_attempts`" if self._failures[self.planned] + 1 >= design.max_attempts else None

    def _put_back(self) -> Values:
        """Where the failed trial goes. Under constraints, the rest of the block is ordered anew, if it can be."""
        rng, scope, others = stream(*self.key, "repeat"), self.block_scope(), len(self._queue) - 1
        design = scope.phase.spec.design
        if not design.constraints or (scope["practice"] and design.lists):
            return {"repeat_at": int(rng.integers(min(1, others), others + 1))}
        past = [*self._shown, Shown(self.planned, False)]
        queue = Constraints(scope, self.block.trials).put_back(list(self._queue), past, rng)
        return {"repeat_at": queue.index(self.planned), "queue": queue} if queue else {DROPPED: NO_PLACE}

    def _open_next_block(self) -> None:
        if not self._queue and self.block_index < len(self.plan):
            self.block_index += 1
            self._failures, self._shown, self.valid_in_block = Counter(), [], 0
            self.turn = 0
            self._queue = deque(range(len(self.block.trials)) if self.block_index < len(self.plan) else ())


def _track(name: str, staircase: Staircase, scope: Scope) -> str:
    return f"{name} {scope.optional(staircase.per)}"
