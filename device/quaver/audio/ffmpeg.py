"""Phone and video formats, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from quaver.audio.riff import outgrew_its_header
from quaver.errors import AudioError

MOST_BROKEN_PACKETS = 50  # about a second
LEAST_GAP_S, LONGEST_GAP_S = 0.1, 3600  # below the first, it is jitter in the timestamps


@contextmanager
def _audio_stream(path: Path) -> Iterator[Any]:
    # No protocol is allowed, so a playlist cannot make FFmpeg open other files or hosts.
    options = {"protocol_whitelist": "none"}
    if outgrew_its_header(path):
        options["ignore_length"] = "1"
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", options=options, metadata_errors="ignore") as container,
        ):
            if not container.streams.audio or container.streams.audio[0].codec_context is None:
                raise AudioError(f"{path}: has no sound track; give an audio file")
            yield container.streams.audio[0]
    except (av.FFmpegError, OSError) as error:
        raise _unreadable(path) from error


def _unreadable(path: Path) -> AudioError:
    return AudioError(
        f"{path}: is not audio, or is damaged; give a whole WAV, FLAC, MP3, Ogg, M4A or WebM file"
    )


def probe(path: Path) -> tuple[int, int, float | None]:
    """Rate, channels and duration in seconds."""
    with _audio_stream(path) as stream:
        if not stream.rate:
            raise _unreadable(path)
        duration = stream.container.duration
        return stream.rate, stream.layout.nb_channels, duration / av.time_base if duration else None


def blocks(
    path: Path, rate: int, channels: int, first: int, last: int | None, size: int
) -> Iterator[NDArray[np.float32]]:
    """Frames `first` to `last`. It decodes from the start, since seeking is not exact."""
    with _audio_stream(path) as stream:
        to_float = av.AudioResampler("flt", stream.layout, rate, frame_size=size)
        position = 0
        for decoded in chain(_with_gaps_filled(stream, path), [None]):
            try:
                converted = to_float.resample(decoded)
            except ValueError as error:
                raise AudioError(
                    f"{path}: its rate or channels change part-way; convert it to WAV first"
                ) from error
            for frame in converted:
                block = np.asarray(frame.to_ndarray(), np.float32).reshape(-1, channels)
                wanted = block[max(0, first - position) : None if last is None else last - position]
                position += len(block)
                if len(wanted):
                    yield wanted
                if last is not None and position >= last:
                    return


def _frames(stream: Any, path: Path) -> Iterator[Any]:
    """Skips a few broken packets, as players do: the joint of two MP3 files is one.

    Any number may stand at either end, where a recording was cut off.
    """
    started, broken = False, 0
    for packet in stream.container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            broken += started
            continue
        if broken > MOST_BROKEN_PACKETS and frames and packet.size:
            raise _unreadable(path)
        started = started or bool(frames)
        yield from frames


def _with_gaps_filled(stream: Any, path: Path) -> Iterator[Any]:
    """A call's recorder stores nothing while nobody speaks, and damage loses frames.

    Closing that up would join answers and shift every later time.
    """
    due_s = None
    least_gap_s = 0.5 / stream.rate if stream.container.format.name == "flac" else LEAST_GAP_S
    for frame in _frames(stream, path):
        gap_s = 0 if due_s is None or frame.time is None else frame.time - due_s
        if gap_s > LONGEST_GAP_S:
            raise AudioError(f"{path}: its times jump by over an hour; convert it to WAV first")
        if gap_s >= least_gap_s:
            yield from _silence(frame, round(gap_s * frame.sample_rate))
        start_s = due_s if frame.time is None else frame.time
        due_s = None if start_s is None else start_s + frame.samples / frame.sample_rate
        yield frame


def _silence(like: Any, count: int) -> Iterator[Any]:
    zero = b"\x80" if like.format.name.startswith("u8") else b"\0"
    for first in range(0, count, like.sample_rate):
        frame = av.AudioFrame(like.format, like.layout, min(like.sample_rate, count - first))
        frame.sample_rate = like.sample_rate
        for plane in frame.planes:
            plane.update(zero * plane.buffer_size)
        yield frame
