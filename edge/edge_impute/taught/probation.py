"""Parameters from a host: kept across restarts, judged on the gateway's readings, and dropped if worse."""

import json
import math
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median_low

import numpy as np

from ..drafts import replacing
from ..portable.parameters import BadParameters
from .contest import Panel, errors
from .keeper import Keeper
from .kernel import Lesson, TaughtKernel
from .traces import measured

WORSE = 1.1  # times the error of those that ran before
_EPOCHS, _MOST_SERIES = 256, 128  # that a judgement is made on
_FIRST_WAIT = 32  # epochs between two judgements, doubling up to `_EPOCHS`


class Probation(Keeper):
    """`folder` holds each version in use, and `versions.json`."""

    def __init__(self, folder: Path, report: Callable[[str], None]) -> None:
        super().__init__(report)
        self._folder, self._lock = folder, threading.Lock()
        self._before: Lesson | None = None
        self._newest = 0  # that was ever taken: nothing up to it is taken again
        self._error: float | None = None
        self._note = ""
        self._judge: threading.Thread | None = None
        self._judged, self._wait = -math.inf, 0
        self._load()

    def status(self) -> dict[str, object]:
        version = self.lesson.version if self.lesson else None
        return {"version": version, "newest": self._newest, "error": self._error, "note": self._note}

    def offer(self, data: bytes) -> None:
        """Takes parameters whose signature is good."""
        try:
            lesson = Lesson(data)
        except BadParameters as error:
            self.refuse(str(error))
            return
        with self._lock:
            if lesson.version < self._newest:
                self.refuse(f"version {lesson.version} is older than {self._newest}")
            elif lesson.version > self._newest:  # else the broker only repeats what it has retained
                self._newest = lesson.version
                self._change(lesson, self.lesson, "")
                self._report(f"running parameters {lesson.version}, from the host")

    def refuse(self, reason: str) -> None:
        if (note := f"parameters refused: {reason}") != self._note:
            self._note = note
            self._report(f"{note}; the old ones stay")

    def _change(self, lesson: Lesson | None, before: Lesson | None, note: str) -> None:
        self._save([lesson, before])
        self.lesson, self._before, self._note, self._error = lesson, before, note, None
        self._judged, self._wait = -math.inf, 0

    def _look(self, kernel: TaughtKernel, lesson: Lesson) -> None:
        super()._look(kernel, lesson)
        if not kernel.rows or (self._judge and self._judge.is_alive()):
            return
        models, numbers = kernel.view("models"), np.fromiter(kernel.rows, np.intp)
        numbers = numbers[models["length"][numbers] >= _FIRST_WAIT]
        if not len(numbers):
            return
        period, now = (median_low(models[each][numbers].tolist()) for each in ("period", "time"))
        if abs(now - self._judged) < self._wait * period:
            return
        self._judged, self._wait = now, min(max(2 * self._wait, _FIRST_WAIT), _EPOCHS)
        numbers = numbers[np.abs(models["period"][numbers] / period - 1) < 0.2][:_MOST_SERIES]
        times = now - period * np.arange(min(models["length"][numbers].max(), _EPOCHS))[::-1]
        names = [kernel.names[each] for each in numbers.tolist()]
        panel = Panel(names, measured(models, numbers, times), times[0], period)
        self._judge = threading.Thread(target=self._pass_judgement, args=(panel, lesson), daemon=True)
        self._judge.start()

    def _pass_judgement(self, panel: Panel, lesson: Lesson) -> None:
        found = errors([panel], [lesson, before := self._before])
        with self._lock:
            if not found or lesson is not self.lesson:
                return
            self._error = round(found[0], 3)
            if found[0] > WORSE * found[1]:
                note = (
                    f"went back from {lesson.version}, with an error of {found[0]:.2f} against {found[1]:.2f}"
                )
                self._change(before, None, note)
                self._report(note)

    def _load(self) -> None:
        try:
            versions = json.loads((self._folder / "versions.json").read_text())
            self._newest = int(versions["newest"])
            kept = [Lesson.read(self._folder / f"{int(each)}.params") for each in versions["kept"]]
            self.lesson, self._before = [*kept, None, None][:2]
        except FileNotFoundError:
            pass
        except (OSError, ValueError, KeyError, TypeError) as error:
            self._report(
                f"the parameters in {self._folder} can't be used: {getattr(error, 'strerror', error)}"
            )

    def _save(self, lessons: list[Lesson | None]) -> None:
        kept = {f"{each.version}.params": each for each in lessons if each}
        versions = {"newest": self._newest, "kept": [each.version for each in kept.values()]}
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            for name, lesson in kept.items():
                if lesson not in (self.lesson, self._before):
                    self._write(name, lesson.parameters.data)
            self._write("versions.json", json.dumps(versions).encode())
        except OSError as error:
            self._report(f"cannot keep parameters in {self._folder}: {error.strerror}")
            return
        for path in self._folder.glob("*.params"):
            with suppress(OSError):
                if path.name not in kept:
                    path.unlink()

    def _write(self, name: str, data: bytes) -> None:
        with replacing(self._folder / name, self._folder / "draft") as file:
            file.write(data)
