"""A simulated participant who follows no instruction."""

from oculab.runner.observers import Observer


class Unruly(Observer):
    """Ignores the screen. Each habit is the mean time between two of its acts, in ms."""

    def __init__(self, rng, saccade=0, blink=0, key=0, click=0, offset=0):
        super().__init__(rng)
        self.habits, self.offset = {"saccade": saccade, "blink": blink, "key": key, "click": click}, offset

    def before_trial(self, trial, schedule):
        super().before_trial(trial, schedule)
        self.eye.saccade(self.eye.time, self.offset)
        for habit in filter(self.habits.get, self.habits):
            self.act(habit)

    def act(self, habit):
        time = self.eye.time + 1 + self.rng.exponential(self.habits[habit])
        place = complex(*self.rng.normal(0, 5, 2)) * (self.rng.random() < 0.5)
        acts = {
            "saccade": lambda: self.eye.saccade(time, place),
            "blink": lambda: self.eye.blink(time),
            "key": lambda: self.press(time, "left"),
            "click": lambda: self.click(time, place),
        }
        acts[habit]()
        self.eye.at(time, lambda: self.act(habit))
