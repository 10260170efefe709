"""Sounds, and a stream that stays open to play them, so that starting one costs the frame loop nothing."""

import warnings
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, inf
from statistics import median
from time import sleep
from typing import Any, NamedTuple

import numpy as np

from ..clock import Clock
from ..errors import HardwareError
from ..media.audio import RATE, Track

RAMP = 5.0  # ms; a tone that starts or stops at once clicks
BUFFER = 40.0  # ms that are asked of the driver: enough to ride out a busy frame loop
RESERVE = 5.0  # ms of lead beyond what the stream was seen to need
MOST_DRIFT = 5.0  # ms by which a sound may stray from its times before it jumps
PLAYS_OUT = 20.0  # ms
REMEMBERED = 99  # blocks; their median is unmoved by a callback that had to wait for its turn
SETTLING, PATIENCE = 300.0, 5000.0  # ms


@dataclass(frozen=True)
class Beep:
    """A tone of `frequency` Hz, which plays to its end."""

    frequency: float
    duration: float
    volume: float

    def samples(self) -> np.ndarray:
        time = np.arange(round(self.duration * RATE / 1000)) * 1000 / RATE
        envelope = np.minimum(1, np.minimum(time, self.duration - time) / RAMP)
        return (self.volume * envelope * np.sin(2 * np.pi * self.frequency * time / 1000)).astype(np.float32)


class Cue(NamedTuple):
    """A sound in a scene. It is played once, however many refreshes in a row have it."""

    name: str
    sound: Beep | Track
    start: float | None = None
    """When it is to be heard. By default, `Speaker.lead` after the first of those refreshes."""


def wasapi_default(sounddevice: Any, direction: str) -> int | None:
    """Windows' `input` or `output` device by WASAPI. PortAudio's default there is MME, about 90 ms late."""
    for api in sounddevice.query_hostapis():
        if api["name"] == "Windows WASAPI" and (device := api[f"default_{direction}_device"]) >= 0:
            return device
    return None


def _quickest_route(sounddevice: Any) -> dict[str, Any]:
    """WASAPI takes our rate only if it may convert it."""
    if (device := wasapi_default(sounddevice, "output")) is None:
        return {}
    return {"device": device, "extra_settings": sounddevice.WasapiSettings(auto_convert=True)}


def silent_from(stop: float, end: float, lead: float) -> float:
    """When a sound falls silent that is cut off at `stop`. One that only began late or was rounded plays out."""
    return end if end < stop + lead + PLAYS_OUT else stop


class Slip(NamedTuple):
    """A sound jumped to keep to its times, since it was started too late or the card ran dry or drifted."""

    time: float
    name: str
    skipped: float
    """In ms; negative where it was repeated."""


@dataclass
class _Voice:
    cue: Cue
    wave: np.ndarray
    start: float
    stop: float = inf
    position: int = 0
    """The next sample to be played. It is negative before the start."""
    is_over: bool = False


class Speaker:
    """Mixes all sounds into one stream. A cue's `start` is met to the sample, by the card's own account of time."""

    def __init__(self, clock: Clock, period: float, *, required: bool) -> None:
        self.lead = 0.0
        """The whole refreshes, in ms, by which a cue must come before its start."""
        self._slips: deque[Slip] = deque()
        self._clock, self._stream = clock, None
        self._waves: dict[Beep | Track, np.ndarray] = {}
        self._held: dict[tuple[str, float | None], _Voice] = {}
        self._voices: list[_Voice] = []
        self._written, self._latency = 0, 0.0
        self._origins: deque[float] = deque(maxlen=REMEMBERED)
        """By each recent block's account, when the stream's first sample left the card."""
        try:
            import sounddevice

            latency, route = BUFFER / 1000, _quickest_route(sounddevice)
            self._stream = sounddevice.OutputStream(RATE, channels=2, latency=latency, callback=self._fill, **route)
            self._latency = 1000 * self._stream.latency
            self._stream.start()
        except Exception as error:  # PortAudio's own error class cannot be named if the import failed.
            reason = "this computer has no default sound output" if "device -1" in str(error) else error
            if required:
                raise HardwareError(f"The paradigm has a sound, but none can be played: {reason}") from None
            self._stream = None
            warnings.warn(f"The run is silent, because no sound can be played: {reason}", stacklevel=1)
        if self._stream:
            self.lead = period * ceil((self._settled_reach() + RESERVE) / period)

    def describe(self) -> dict[str, float] | None:
        return self._stream and {"latency": self._latency, "lead": self.lead}

    def load(self, cues: Iterable[Cue]) -> None:
        """Between trials: decode these sounds, and forget the others."""
        if self._stream and not self._stream.active:
            raise HardwareError("The sound device has stopped. Connect it again, and resume the session.")
        wanted = dict.fromkeys(cue.sound for cue in cues)
        self._waves = {sound: wave for sound, wave in self._waves.items() if sound in wanted}
        for sound in wanted:
            self._wave(sound)

    def schedule(self, cues: Iterable[Cue], refresh: float) -> None:
        """Before this refresh: take on its scene's cues, and stop those that it has lost, unless they are beeps."""
        keyed, soonest = {(cue.name, cue.start): cue for cue in cues if self._stream}, refresh + self.lead
        for key in self._held.keys() - keyed.keys():
            voice = self._held.pop(key)
            end = voice.start + len(voice.wave) * 1000 / RATE
            if not isinstance(voice.cue.sound, Beep) and (stop := silent_from(soonest, end, self.lead)) != end:
                voice.stop = stop
        for key in keyed.keys() - self._held.keys():
            cue = keyed[key]
            self._held[key] = voice = _Voice(cue, self._wave(cue.sound), soonest if cue.start is None else cue.start)
            for earlier in (each for each in self._voices if each.cue.name == cue.name):
                earlier.stop = min(earlier.stop, voice.start + RAMP)
            # A new list, since the card's thread may be going through the old one.
            self._voices = [*(each for each in self._voices if not each.is_over), voice]

    def take_slips(self) -> list[Slip]:
        return [self._slips.popleft() for _ in range(len(self._slips))]

    def close(self) -> None:
        if self._stream:
            self._stream.close()
            self._stream = None

    def _wave(self, sound: Beep | Track) -> np.ndarray:
        if sound not in self._waves:
            samples = sound.samples() if self._stream else np.zeros(0, np.float32)
            self._waves[sound] = samples if samples.ndim == 2 else samples[:, None]
        return self._waves[sound]

    def _settled_reach(self) -> float:
        """How far ahead of the present the stream is written, in ms. A sound server takes a while to begin."""
        limit, reach = self._clock.now() + PATIENCE, 0.0
        while self._written < SETTLING * RATE / 1000:
            if self._clock.now() > limit:
                raise HardwareError("The sound device opened, but it plays nothing.")
            sleep(0.01)
        for _ in range(100):
            sleep(0.002)
            reach = max(reach, median(self._origins.copy()) + self._written * 1000 / RATE - self._clock.now())
        return reach

    def _fill(self, buffer: np.ndarray, frames: int, times: Any, status: Any) -> None:
        now, written = self._clock.now(), self._written * 1000 / RATE
        # Some drivers leave the times at 0.
        delay = 1000 * (times.outputBufferDacTime - times.currentTime) if times.outputBufferDacTime else self._latency
        if status.output_underflow:
            self._origins = deque([now + delay - written], maxlen=REMEMBERED)
        self._origins.append(now + delay - written)
        heard = median(self._origins) + written
        self._written += frames
        buffer.fill(0)
        for voice in self._voices:
            if not voice.is_over:
                self._mix(voice, buffer, heard)
        np.clip(buffer, -1, 1, out=buffer)

    def _mix(self, voice: _Voice, buffer: np.ndarray, heard: float) -> None:
        """`heard` is when the buffer's first sample will leave the card."""
        position, due = voice.position, round((heard - voice.start) * RATE / 1000)
        if position <= 0 or abs(due - position) > MOST_DRIFT * RATE / 1000:
            skipped = (due - max(position, 0)) * 1000 / RATE
            if (position > 0 or due > 0) and abs(skipped) >= 1 and voice.cue.start is not None:
                self._slips.append(Slip(heard, voice.cue.name, skipped))
            position = due
        voice.position = position + len(buffer)
        block = voice.wave[max(position, 0) : max(voice.position, 0)]
        first = min(max(-position, 0), len(buffer))
        if voice.stop < inf:
            left = voice.stop - heard - (first + np.arange(len(block))) * 1000 / RATE
            block = block * np.clip(left / RAMP, 0, 1)[:, None]
        buffer[first : first + len(block)] += block
        if voice.position >= len(voice.wave) or heard >= voice.stop:
            voice.is_over = True
