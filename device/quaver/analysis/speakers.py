"""Who is speaking: an interviewer, the subject or someone else."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quaver.analysis.bundle import Bundle
from quaver.analysis.graphs import STEP_FRAMES
from quaver.analysis.hearing import Speech, hear
from quaver.analysis.subject import KNOWN_S, SURE_S, Subject, Turn, effort_of
from quaver.analysis.voices import Voice, window_prints
from quaver.records.answer import INTERVIEWER, SUBJECT, UNKNOWN

TURN_WINDOW_STEPS, TURN_HOP_STEPS = 12, 3
LEAST_TURN_FRAMES, CUT_REACH_FRAMES = 60, 32
# In units of the distance at which a turn stops being the same voice:
TURN_SLACK = 0.2  # how much further an interviewer may lie, when the subject lies further still
WINDOW_SLACK = 0.4  # how much further a short window may lie
TRUSTED_FROM, TRUST_RAMP = 1.0, 0.7  # from the interviewers, for a turn to teach the subject
SWITCH_COST = 0.3  # the lead, summed over windows, that a change of speaker needs
RAISED_SHARE = 0.6  # of a raised voice's allowance, against an interviewer
LEAST_TELLING_S = 1.2  # a shorter turn neither teaches a voice nor proves a stranger


class Speakers:
    """Tells known interviewers from the subject, whose voice it learns as they speak."""

    def __init__(self, bundle: Bundle, interviewers: Sequence[Voice]) -> None:
        self._bundle = bundle
        self.interviewers: list[Voice] = []
        self.subject = Subject(bundle.hearing)
        for voice in interviewers:
            self.add_interviewer(voice)

    def add_interviewer(self, voice: Voice) -> None:
        if voice.fits(self._bundle) and voice not in self.interviewers:
            self.interviewers.append(voice)

    def learn_subject(self, speeches: Sequence[Speech]) -> None:
        """From speech that is known to be theirs."""
        self.subject.learn([_turn(speech, 1.0) for speech in speeches])

    def subject_among(self, speeches: list[Speech]) -> list[Speech]:
        """For speech given as the subject's: the half least like an interviewer surely is."""
        if not self.interviewers or not speeches:
            return speeches
        prints = np.array([speech.voice for speech in speeches])
        order = np.argsort(self._to_interviewers(prints), kind="stable").tolist()
        half = (len(order) + 1) // 2
        self.learn_subject([speeches[place] for place in order[:half]])
        kept = order[:half] + [p for p in order[half:] if self.role_of(speeches[p]) == SUBJECT]
        return [speeches[place] for place in sorted(kept)]

    def role_of(self, speech: Speech) -> str:
        if not self.interviewers:
            return SUBJECT
        voice, subject, hearing = speech.voice, self.subject, self._bundle.hearing
        allowance = subject.allowance(effort_of(speech.measured.cues))
        if self._lead(voice[None], allowance=allowance)[0] > 0:
            return INTERVIEWER
        if speech.speech_s < LEAST_TELLING_S or speech.flaw:
            return SUBJECT
        if subject.heard_s >= SURE_S and voice @ subject.voice + allowance < hearing.stranger:
            return UNKNOWN
        # A turn counts by how unlike the interviewers it is, or their near misses would add up.
        unlike = (1 - self._to_interviewers(voice[None])[0]) / (1 - hearing.same_voice)
        subject.learn([_turn(speech, min(max((unlike - TRUSTED_FROM) / TRUST_RAMP, 0.01), 1))])
        return SUBJECT

    def turns(self, speech: Speech) -> list[Speech]:
        """The speech, cut where an interviewer stops or starts."""
        if not self.interviewers or len(speech.stretch.frames) < 3 * LEAST_TURN_FRAMES:
            return [speech]
        parts = self._parts(speech, self._cuts(speech))
        if len(parts) < 2:
            return [speech]
        # A cut stands only if its two sides, each heard by itself, are different people.
        prints = np.array([part.voice for part in parts.values()])
        asks = self._lead(prints, 0 if self.subject.heard_s >= KNOWN_S else WINDOW_SLACK) > 0
        cuts = [0, *np.array(list(parts))[1:][asks[1:] != asks[:-1]].tolist()]
        return list((parts if cuts == list(parts) else self._parts(speech, cuts)).values())

    def _parts(self, speech: Speech, cuts: list[int]) -> dict[int, Speech]:
        """By the frame of the cut before each."""
        if len(cuts) == 1:
            return {0: speech}
        spans = pairwise([*cuts, len(speech.stretch.frames)])
        trimmed = {span[0]: speech.stretch.part(slice(*span)).trimmed() for span in spans}
        return {cut: hear(self._bundle, part) for cut, part in trimmed.items() if part}

    def _cuts(self, speech: Speech) -> list[int]:
        """Zero, then the quietest frame near each likely change of speaker."""
        frames = speech.stretch.frames
        prints, centres = window_prints(speech, TURN_WINDOW_STEPS, TURN_HOP_STEPS)
        cuts = [0]
        for window in _changes(self._lead(prints, WINDOW_SLACK).tolist()):
            first = max(0, int(centres[window - 1]) * STEP_FRAMES - CUT_REACH_FRAMES)
            end = int(centres[window]) * STEP_FRAMES + CUT_REACH_FRAMES
            level = np.convolve(frames.level_q8[first:end], np.ones(9, int), "valid")
            cut = first + int(level.argmin()) + 4
            if cuts[-1] + LEAST_TURN_FRAMES <= cut <= len(frames) - LEAST_TURN_FRAMES:
                cuts.append(cut)
        return cuts

    def _to_interviewers(self, prints: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray((prints @ np.array([v.vector for v in self.interviewers]).T).max(axis=1))

    def _lead(
        self, prints: NDArray[np.float64], slack: float = 0.0, allowance: float = 0.0
    ) -> NDArray[np.float64]:
        """Above zero for an interviewer. Until the subject is known, a threshold stands in."""
        same_voice = self._bundle.hearing.same_voice
        reach = 1 - same_voice
        rival: Any = same_voice - slack * reach
        if self.subject.heard_s >= KNOWN_S:
            # A raised voice is far from everyone's ordinary one, so nearer is not enough.
            rival = np.maximum(
                prints @ self.subject.voice + RAISED_SHARE * allowance, rival - TURN_SLACK * reach
            )
        return np.asarray((self._to_interviewers(prints) - rival) / reach)


def _turn(speech: Speech, trust: float) -> Turn:
    seconds = float(speech.speech_s * trust)
    return Turn(speech.voice.tolist(), seconds, effort_of(speech.measured.cues))


def _changes(leads: list[float]) -> list[int]:
    """Where the best two-state path changes state, if each change costs SWITCH_COST."""
    best: list[tuple[float, list[int]]] = [(0.0, []), (0.0, [])]
    for place, lead in enumerate(leads):
        moves = [(score - SWITCH_COST, [*changes, place]) for score, changes in reversed(best)]
        (subject, first), (interviewer, second) = map(max, best, moves)
        best = [(subject, first), (interviewer + lead, second)]
    return max(best)[1]
