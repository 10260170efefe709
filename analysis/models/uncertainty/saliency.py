"""The saliency map of Itti and Koch (2000) for a white silhouette on grey, which has no colour channel.

Every filter here is separable, so each is a small matrix that multiplies a picture from both sides.
"""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from . import outline as geometry
from .maps import GLOBAL_STEP, Map, grid

INHIBITION_RADIUS = 1.0
ITERATIONS = 3

_PIXELS = 512  # At level 0 of the pyramid; each level has half as many.
_FIELD = 1.28  # The picture's width in shape diagonals: 16 deg, at 32 pixels a degree.
_FINEST, _MAP_LEVEL, _COARSEST = 2, 4, 8
_CENTRE_SURROUND = [(centre, centre + gap) for centre in (2, 3, 4) for gap in (3, 4)]
_WAVELENGTH = 7.0


def saliency_map(outline: np.ndarray) -> Map:
    """Intensity and orientation contrasts across scales, competing within each map, then summed."""
    width, middle = _FIELD * geometry.diagonal(outline), geometry.centre(outline)
    picture = Image.new("L", (_PIXELS, _PIXELS))
    ImageDraw.Draw(picture).polygon((((outline - middle) / width + 0.5) * _PIXELS).ravel().tolist(), fill=255)
    level = np.asarray(picture.reduce(2**_FINEST), dtype=np.float32) / 255

    channels = {}
    for index in range(_FINEST, _COARSEST + 1):
        channels[index] = _channels(level)
        level = _resized(level, len(level) // 2)
    size = _PIXELS >> _MAP_LEVEL
    contrasts = np.stack(
        [
            _resized(np.abs(channels[centre] - _resized(channels[surround], _PIXELS >> centre)), size)
            for centre, surround in _CENTRE_SURROUND
        ]
    )
    contrasts /= np.maximum(contrasts.max(axis=(2, 3), keepdims=True), 1e-12)
    intensity, *orientations = _competed(_competed(contrasts).sum(axis=0))
    salience = intensity + _competed(np.mean(orientations, axis=0))

    x, y = grid(outline, GLOBAL_STEP)
    sampler = _interpolation(((x - middle[0]) / width + 0.5) * size - 0.5, size)
    return Map(x, y, sampler @ salience.astype(float) @ sampler.T)


def inhibited(saliency: Map, fixations: list[np.ndarray]) -> Map:
    """Inhibition of return: the map blanked within 1 deg of each earlier fixation."""
    values = saliency.values.copy()
    for x, y in fixations:
        values[(saliency.x - x) ** 2 + (saliency.y[:, None] - y) ** 2 <= INHIBITION_RADIUS**2] = 0
    return saliency._replace(values=values)


def _channels(picture: np.ndarray) -> np.ndarray:
    """The picture, and its Gabor energy at 0, 45, 90 and 135 deg."""
    filters, leak = _gabors(len(picture))
    rows, columns = (_filled(picture.max(axis) > 0) for axis in (1, 0))  # The blank half adds nothing.
    across = filters[:, columns]
    (envelope, cosine, sine), slanted = across[:3], across[3:]
    # In real numbers, where the two oblique orientations share their products, it takes under half the time.
    down = filters[:, :, rows] @ picture[rows, columns]
    blurred, channels = leak * (down[0] @ envelope), [picture]
    (cc, cs), (sc, ss) = down[3:, None] @ slanted
    for real, imaginary in (
        (down[0] @ cosine, down[0] @ sine),
        (cc + ss, sc - cs),
        (down[1] @ envelope, down[2] @ envelope),
        (cc - ss, sc + cs),
    ):
        channels.append(np.sqrt((real - blurred) ** 2 + imaginary**2))
    return np.array(channels)


def _filled(is_filled: np.ndarray) -> slice:
    return slice(is_filled.argmax(), len(is_filled) - is_filled[::-1].argmax())


def _competed(maps: np.ndarray) -> np.ndarray:
    """Itti and Koch's iterative normalisation: each place excites its neighbours and inhibits the rest."""
    excitation, inhibition = _competition(maps.shape[-1])
    for _ in range(ITERATIONS):
        change = excitation @ maps @ excitation.T - inhibition @ maps @ inhibition.T
        maps = np.maximum(maps + change - 0.02 * maps.max(axis=(-2, -1), keepdims=True), 0)
    return maps


def _resized(pictures: np.ndarray, size: int) -> np.ndarray:
    sampler = _resizer(pictures.shape[-1], size)
    return sampler @ pictures @ sampler.T


@cache
def _resizer(old: int, new: int) -> np.ndarray:
    """Linear interpolation to enlarge, and a Gaussian as wide as a new pixel to reduce."""
    positions = (np.arange(new) + 0.5) * old / new - 0.5
    sampler = _interpolation(positions, old) if new >= old else _blur(positions, old, old / new / 2)
    return sampler.astype(np.float32)


@cache
def _competition(size: int) -> tuple[np.ndarray, np.ndarray]:
    pixels = np.arange(size)
    excitation, inhibition = 0.5 * _blur(pixels, size, 0.02 * size), 1.5 * _blur(pixels, size, 0.25 * size)
    return excitation.astype(np.float32), inhibition.astype(np.float32)


@cache
def _gabors(size: int) -> tuple[np.ndarray, float]:
    """The Gabors' factors, and the response to even light that must be taken off.

    The factors are the envelope, its cosine and sine across a straight Gabor, and the same of an oblique one.
    """
    offset = np.arange(size)[:, None] - np.arange(size)
    sigma, frequency = _WAVELENGTH / 3, 2 * np.pi / _WAVELENGTH
    waves = [wave(frequency * part * offset) for part in (1, np.sqrt(0.5)) for wave in (np.cos, np.sin)]
    filters = _gaussian(offset, sigma) / (sigma * np.sqrt(2 * np.pi)) * np.array([np.ones((size, size)), *waves])
    return filters.astype(np.float32), float(np.exp(-((frequency * sigma) ** 2) / 2))


def _interpolation(positions: np.ndarray, size: int) -> np.ndarray:
    return np.maximum(1 - np.abs(np.clip(positions, 0, size - 1)[:, None] - np.arange(size)), 0)


def _blur(positions: np.ndarray, size: int, sigma: float) -> np.ndarray:
    """Rows sum to one, so that the picture's border is no feature."""
    weights = _gaussian(positions[:, None] - np.arange(size), sigma)
    return weights / weights.sum(axis=1, keepdims=True)


def _gaussian(offset: np.ndarray, sigma: float) -> np.ndarray:
    # The tails are cut, because subnormal numbers slow a matrix product many times over.
    return np.exp(-((offset / sigma) ** 2) / 2) * (np.abs(offset) < 4 * sigma)
