"""Samples in, stretches of speech out."""

from collections.abc import Iterable, Iterator

from quaver.analysis.cutter import Cutter, Stretch
from quaver.audio.resample import RATE, Samples
from quaver.features.frontend import FrontEnd

BLOCK_SAMPLES = 8 * RATE


class Stream:
    def __init__(self) -> None:
        self._front_end = FrontEnd()
        self.cutter = Cutter()

    def feed(self, samples: Samples) -> Iterator[Stretch]:
        for first in range(0, len(samples), BLOCK_SAMPLES):
            yield from self.cutter.feed(self._front_end.feed(samples[first:][:BLOCK_SAMPLES]))


def stretches_in(blocks: Iterable[Samples]) -> Iterator[Stretch]:
    stream = Stream()
    for block in blocks:
        yield from stream.feed(block)
    yield from stream.cutter.flush()
