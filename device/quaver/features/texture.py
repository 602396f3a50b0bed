"""Fixed-point texture: the harmonics and glottal pulses that mel bands smooth away.

Vocoders rebuild a voice's envelope well, and these less well. One estimate serves two voiced
frames; unvoiced ones hold zeros.
"""

import numpy as np

from quaver.features.fixed import Exact, log2_q8, quantized

BANDS, BAND_BINS = 4, 32  # 1 kHz each; above 4 kHz codecs put noise of their own
FIRST_BIN, REACH_BINS = 2, 6
BINS = FIRST_BIN + BANDS * BAND_BINS + REACH_BINS
_PAIRS = np.triu_indices(BANDS)
MEASURES = 2 * BANDS + len(_PAIRS[0]) + 2
SHARPNESS = 2 * BANDS + np.flatnonzero(_PAIRS[0] == _PAIRS[1])  # their places among the measures

_UNIT, _MOMENTS = 64, 48
_OWN = slice(FIRST_BIN, BINS - REACH_BINS)
_BELOW = np.maximum(np.arange(BINS)[_OWN] - REACH_BINS - 1, 0)
_ABOVE = slice(FIRST_BIN + REACH_BINS, BINS)
_GAINS = _UNIT * (np.arange(BINS)[_ABOVE] - _BELOW).astype(np.float64)


def _inverse_dft() -> Exact:
    """Q7, with 2 bits dropped: a band's bins to its analytic signal, real parts first."""
    bins, moments = np.ogrid[FIRST_BIN : FIRST_BIN + BAND_BINS, :_MOMENTS]
    turn = np.exp(2j * np.pi * bins * moments / _MOMENTS)
    return quantized(np.block([[turn.real, turn.imag], [-turn.imag, turn.real]]), 7) / 2**9


_INVERSE_DFT = _inverse_dft()
_BAND_ONES, _MOMENT_ONES = np.ones(BAND_BINS), np.ones(_MOMENTS)


class Texture:
    """Remembers the last voiced step, to tell how steady the next one is."""

    def __init__(self) -> None:
        self._ripple: Exact = np.zeros((1, BANDS, BAND_BINS))
        self._lean: Exact = np.zeros((1, 2))

    def measure_q8(self, spectrum: Exact) -> Exact:
        """`spectrum` is (step, real or imaginary, bin), in 20-bit integers."""
        count = len(spectrum)
        squares = np.square(spectrum)
        sizes = np.rint(np.sqrt(squares[:, 0] + squares[:, 1]))
        totals = sizes.cumsum(axis=1)
        # Each bin against the mean of its neighbours, so that neither vowel nor microphone counts.
        whitening = _GAINS / (totals[:, _ABOVE] - totals.take(_BELOW, axis=1) + 1)
        ripple = np.rint(sizes[:, _OWN] * whitening).reshape(count, BANDS, BAND_BINS) - _UNIT
        white = np.rint(spectrum[:, :, _OWN] * whitening[:, None])
        by_band = white.reshape(count, 2, BANDS, BAND_BINS).transpose(0, 2, 1, 3)
        # 10 bits times Q7, summed 64 times, needs 23 bits; a band's signal then fits 11.
        waves = np.rint(by_band.reshape(count * BANDS, -1) @ _INVERSE_DFT)
        pulses = self._pulses(waves.reshape(count, BANDS, 2, _MOMENTS))
        return np.concatenate([*self._harmonics(ripple), *pulses], axis=1)

    def _harmonics(self, ripple: Exact) -> list[Exact]:
        """For each band, the log depth of the harmonics, and how well they stay in place."""
        ripple = np.concatenate([self._ripple, ripple])
        self._ripple = ripple[-1:]
        depth = np.square(ripple) @ _BAND_ONES + 1
        kept = (ripple[1:] * ripple[:-1]) @ _BAND_ONES / np.sqrt(depth[1:] * depth[:-1])
        return [log2_q8(depth[1:] / (BAND_BINS * _UNIT**2)).astype(np.float64), np.rint(256 * kept)]

    def _pulses(self, waves: Exact) -> list[Exact]:
        """How sharp each band's pulses are and how well bands pulse together, as logarithms.

        Then how lopsided the lowest band's wave is, and whether it still leans the same way.
        """
        squares = np.square(waves)
        power = squares[:, :, 0] + squares[:, :, 1] + 1
        mean = power @ _MOMENT_ONES / _MOMENTS
        # Powers fit 23 bits, and the sums of their products 52.
        products = (power @ power.transpose(0, 2, 1))[:, *_PAIRS]
        together = products / (_MOMENTS * mean[:, _PAIRS[0]] * mean[:, _PAIRS[1]])
        lean = (waves[:, 0] * power[:, :1]) @ _MOMENT_ONES
        size = np.sqrt(np.square(lean[:, :1]) + np.square(lean[:, 1:]) + 1)
        direction = np.concatenate([self._lean, lean / size])
        self._lean = direction[-1:]
        turn = direction[1:] * direction[:-1]
        return [
            log2_q8(np.ascontiguousarray(together)).astype(np.float64),
            np.rint(256 * size / (_MOMENTS * mean[:, :1] * np.sqrt(mean[:, :1]))),
            np.rint(256 * (turn[:, :1] + turn[:, 1:])),
        ]
