"""Decoding files that other programs wrote, and the speaker's mixing on a scripted sound card."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from media_files import write_video

from oculab.hardware.clock import VirtualClock
from oculab.hardware.errors import HardwareError
from oculab.hardware.media.audio import RATE, Track, read_wave
from oculab.hardware.media.container import Unplayable
from oculab.hardware.media.video import ReadAhead, read_footage, require_decodable, still
from oculab.hardware.sound.speaker import Beep, Cue, Speaker


def burst(rate, seconds=2):
    """1 kHz at 0.5, from 0.5 s on."""
    time = np.arange(seconds * rate) / rate
    return 0.5 * np.sin(2 * np.pi * 1000 * time) * (time >= 0.5)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype"),
    [
        ("a.wav", 8000, 1, "PCM_U8"),
        ("a.wav", 96_000, 2, "PCM_24"),
        ("a.wav", 44_100, 6, "FLOAT"),
        ("a.aiff", 22_050, 1, None),
        ("a.flac", 44_100, 2, None),
        ("a.ogg", 32_000, 2, None),
        ("b.ogg", 48_000, 1, "OPUS"),
        ("größe: 漢.mp3", 44_100, 1, None),
    ],
)
def test_a_sound_keeps_its_onset_length_pitch_and_level(tmp_path, name, rate, channels, subtype):
    sides = np.zeros((2 * rate, channels))
    sides[:, 0] = burst(rate)
    soundfile.write(tmp_path / name, sides, rate, subtype)
    wave = read_wave(tmp_path / name)
    lost = 200 if name == "a.ogg" else 48  # FFmpeg leaves out the last 128 samples of a Vorbis file of one page.
    assert wave.shape == (pytest.approx(2 * RATE, abs=lost), min(channels, 2))
    assert np.argmax(abs(wave[:, 0]) > 0.2) / 48 == pytest.approx(500, abs=0.3)
    assert abs(np.fft.rfft(wave[-RATE:, 0])).argmax() == 1000
    assert wave[-RATE:, 0].std() == pytest.approx(0.5 / 2**0.5, rel=0.06) and abs(wave[:, 1:]).max(initial=0) < 0.01


def spoil(path, how):
    content = bytearray(path.read_bytes())
    middle = len(content) // 2
    if how == "cut":
        del content[middle + 1 :]
    else:
        content[middle : middle + 600] = bytes(600) if how == "zeros" else np.random.default_rng(1).bytes(600)
    path.write_bytes(content)


@pytest.mark.parametrize("how", ["cut", "zeros", "noise"])
@pytest.mark.parametrize("ending", ["wav", "aiff", "flac", "ogg", "mp3"])
def test_a_spoilt_sound_is_refused(tmp_path, ending, how):
    if how != "cut" and ending in ("wav", "aiff"):
        return  # Any bytes are valid samples.
    soundfile.write(path := tmp_path / f"a.{ending}", np.random.default_rng(0).uniform(-0.3, 0.3, 88_200), 22_050)
    spoil(path, how)
    with pytest.raises(Unplayable, match=r"damaged|cut short"):
        read_wave(path)


KINDS = [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.webm", "libvpx"), ("a.avi", "mpeg4"), ("a.mov", "mpeg4")]


@pytest.mark.parametrize("how", ["cut", "zeros", "noise"])
@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_a_spoilt_video_is_refused(tmp_path, name, codec, how):
    require_decodable(path := write_video(tmp_path / name, 90, codec=codec, noisy=True))
    spoil(path, how)
    with pytest.raises(Unplayable, match=r"damaged|cut short"):
        require_decodable(path)


def test_other_files_are_refused(tmp_path):
    soundfile.write(tmp_path / "a.wav", burst(8000), 8000)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.wav\n")
    (tmp_path / "empty.wav").touch()
    for read, name, words in [
        (read_wave, "list.mp4", "no sound or video"),
        (read_wave, "empty.wav", "no sound or video"),
        (read_wave, write_video(tmp_path / "silent.mp4").name, "holds no sound"),
        (read_footage, "a.wav", "holds no video"),
    ]:
        with pytest.raises(Unplayable, match=words):
            read(tmp_path / name)


@pytest.mark.parametrize(("name", "codec"), [*KINDS, ("a.mpg", "mpeg2video"), ("a.mts", "libx264")])
def test_each_frame_and_the_sound_have_their_times(tmp_path, name, codec):
    has_sound = not name.endswith((".mpg", ".avi"))
    footage = read_footage(path := write_video(tmp_path / name, 90, codec=codec, click_at=0.5 if has_sound else None))
    require_decodable(path)
    assert footage.times == pytest.approx(np.arange(91) * 1000 / 30, abs=1.1)
    frames = ReadAhead(path, None)
    for number in (0, 1, 7, 20, 70):
        assert frames.take(number)[30, 40, :3].tolist() == pytest.approx([8 * number % 256] * 3, abs=3.5)
    frames.close()
    for number in (80, 3, 4) if name == "a.mpg" else (80, 3, 4, 50):  # A view may be a frame out in MPEG-2.
        pixels = still(path, footage.origin + footage.times[number], 64)
        assert int(pixels[30, 40, 1]) == pytest.approx(8 * number % 256, abs=3.5)
    if has_sound:
        assert np.argmax(read_wave(path, footage.origin)[:, 0] > 0.4) / 48 == pytest.approx(500, abs=1)


def test_a_phones_video_is_upright_and_keeps_its_uneven_pace(tmp_path):
    footage = read_footage(path := write_video(tmp_path / "a.mp4", 4, rate=100, turned=90, stamps=[0, 3, 10, 12]))
    assert (footage.size, footage.times.tolist()) == ((48, 64), [0, 30, 100, 120, 140])
    assert still(path, 0, 64)[-5, 5, 0] > 250  # A quarter turn anticlockwise takes the top left to the bottom left.


class Card:
    """Blocks of 10 ms, each heard 30 ms after it is asked for."""

    latency, active = 0.03, True

    def __init__(self, monkeypatch):
        self.clock = VirtualClock()
        monkeypatch.setitem(sys.modules, "sounddevice", SimpleNamespace(OutputStream=self.open, query_hostapis=list))
        monkeypatch.setattr(Speaker, "_settled_reach", lambda speaker: 33.0)
        self.speaker, self.heard = Speaker(self.clock, 10, required=True), np.zeros((RATE, 2), np.float32)

    def open(self, *_, callback, **__):
        self.callback = callback
        return self

    def start(self):
        pass

    def run(self, until, underflow=False):
        while (now := self.clock.now()) < until:
            times = SimpleNamespace(currentTime=5.0, outputBufferDacTime=5.03)
            self.callback(
                self.heard[round(48 * (now + 30)) :][:480], 480, times, SimpleNamespace(output_underflow=underflow)
            )
            self.clock.wait_until(now + 10)
            underflow = False

    def span(self):
        return (np.flatnonzero(self.heard[:, 1])[[0, -1]] / 48).tolist()


@pytest.fixture
def ramp(tmp_path):
    """Each sample's value is its own time in seconds, plus 0.1."""
    soundfile.write(tmp_path / "ramp.wav", 0.1 + np.arange(RATE // 2) / RATE, RATE, "FLOAT")
    return Track(tmp_path / "ramp.wav", "", 1.0)


def test_a_cue_starts_and_stops_to_the_sample(monkeypatch, ramp):
    card = Card(monkeypatch)
    card.run(60)
    card.speaker.schedule([Cue("a", ramp, 103.25)], 63.25)
    card.run(200)
    card.speaker.schedule([], 203.25)
    card.run(900)
    assert card.span() == pytest.approx([103.25, 243.25], abs=0.03) and not card.speaker.take_slips()


def test_a_sound_that_is_nearly_over_plays_out(monkeypatch, ramp):
    card = Card(monkeypatch)
    card.speaker.schedule([Cue("a", ramp, 40)], 0)
    card.run(460)
    card.speaker.schedule([], 460)
    card.run(900)
    assert card.span() == pytest.approx([40, 540], abs=0.03)


def test_a_late_or_starved_sound_keeps_to_its_times_and_says_so(monkeypatch, ramp):
    card = Card(monkeypatch)
    card.run(80)
    card.speaker.schedule([Cue("a", ramp, 100)], 60)
    card.run(200)
    card.clock.wait_until(250)
    card.run(900, underflow=True)
    assert [(round(time), skipped) for time, _, skipped in card.speaker.take_slips()] == [(110, 10), (280, 50)]
    assert card.heard[[150 * 48, 400 * 48], 0] == pytest.approx([0.15, 0.4])
    card.active = False
    with pytest.raises(HardwareError, match="has stopped"):
        card.speaker.load([])


def test_a_beep_plays_to_its_end_and_a_targets_sound_while_it_is_held(monkeypatch, tmp_path):
    soundfile.write(tmp_path / "a.wav", burst(22_050)[-11_025:], 22_050, "FLOAT")
    for sound, end in ((Beep(440, 200, 1), 240), (Track(tmp_path / "a.wav", "", 1), 140)):
        card = Card(monkeypatch)
        card.speaker.schedule([Cue("a", sound)], 0)
        card.run(100)
        card.speaker.schedule([], 100)
        card.run(900)
        assert card.span() == pytest.approx([40, end], abs=0.1)
    assert abs(np.fft.rfft(card.heard[:, 0])).argmax() == 1000


def test_a_beep_cuts_off_its_own_last_one(monkeypatch):
    card = Card(monkeypatch)
    card.speaker.schedule([Cue("a", Beep(440, 500, 1), 40)], 0)
    card.run(100)
    card.speaker.schedule([Cue("a", Beep(440, 50, 1), 140)], 100)
    card.run(900)
    assert card.span() == pytest.approx([40, 190], abs=0.1)


def test_a_lab_without_a_sound_device_is_refused_and_a_pilot_is_warned(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    with pytest.raises(HardwareError, match="none can be played"):
        Speaker(VirtualClock(), 10, required=True)
    with pytest.warns(UserWarning, match="silent"):
        assert Speaker(VirtualClock(), 10, required=False).lead == 0
