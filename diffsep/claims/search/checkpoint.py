"""The running totals of a trial, kept in a file so that it can resume."""

import hashlib
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

import diffsep
from diffsep.claims.search.scope import Scope
from diffsep.claims.search.tally import Tally, tally_batch
from diffsep.claims.statements.claim import Claim, functions_in
from diffsep.errors import DiffsepError
from diffsep.files import FilePath, check_destination, is_file, read_text, write_whole
from diffsep.progress import log

_SAVE_SECONDS = 5.0


class _State(msgspec.Struct, frozen=True):
    trial: str
    done: int
    tallies: list[Tally]


class Checkpoint:
    """The tallies of a scope's first `done` structures. They are saved now and then, and on leaving."""

    def __init__(self, path: FilePath | None, claims: Sequence[Claim], scope: Scope) -> None:
        self._path, self._saved_at = path, time.monotonic()
        self._state = _State(_fingerprint(claims, scope) if path else "", 0, [Tally() for _ in claims])
        if path is not None:
            check_destination(path)
            if is_file(path):
                self._resume(path, claims, scope)

    @property
    def done(self) -> int:
        return self._state.done

    @property
    def tallies(self) -> list[Tally]:
        return self._state.tallies

    def add(self, structures: int, tallies: Sequence[Tally]) -> None:
        # One assignment, so that Ctrl-C cannot leave a chunk half counted.
        totals = [old.plus(new) for old, new in zip(self.tallies, tallies, strict=True)]
        self._state = _State(self._state.trial, self.done + structures, totals)
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self._save()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._save()

    def _save(self) -> None:
        if self._path is not None and self.done:
            write_whole(self._path, msgspec.json.encode(self._state))
        self._saved_at = time.monotonic()

    def _resume(self, path: FilePath, claims: Sequence[Claim], scope: Scope) -> None:
        try:
            saved = msgspec.json.decode(read_text(path), type=_State)
        except msgspec.DecodeError:
            raise DiffsepError(
                f"{path} is not a checkpoint, and is not overwritten. Choose another name."
            ) from None
        if saved.trial != self._state.trial or len(saved.tallies) != len(self.tallies):
            raise DiffsepError(
                f"{path} is the checkpoint of other claims, another scope or another version. "
                "Choose another name, or delete it."
            )
        if not 0 <= saved.done <= scope.ranks or not all(
            _is_possible(tally, saved.done, claim, scope)
            for tally, claim in zip(saved.tallies, claims, strict=True)
        ):
            raise DiffsepError(
                f"{path} holds totals that no trial of this scope can have. Delete it, and start again."
            )
        self._state = saved
        log.warning("Resuming after %s of %s structures.", f"{self.done:,}", f"{scope.ranks:,}")


def _is_possible(tally: Tally, done: int, claim: Claim, scope: Scope) -> bool:
    """Whether the counts fit, and come with a witness of this scope just if there are violations."""
    if not 0 <= tally.violations <= tally.premise_held <= min(done, scope.structures):
        return False
    if not 0 <= tally.failed_places <= tally.places or bool(tally.violations) != bool(tally.smallest):
        return False
    if tally.smallest is None:
        return True
    digits, slots = tally.smallest.digits, scope.space.slots
    if len(digits) != len(slots) or not all(0 <= d < len(o) for d, o in zip(digits, slots, strict=True)):
        return False
    alone = scope.space.admitted(np.array([digits], np.uint8).T)
    return tally_batch([claim], scope, alone)[0].smallest == tally.smallest


def _fingerprint(claims: Sequence[Claim], scope: Scope) -> str:
    """Changes with the scope, the claims, and the text of the files that state them."""
    parts: list[object] = [diffsep.__version__, str(scope)]
    for claim in claims:
        parts += [claim.id, claim.statement, claim.over, claim.namings, claim.counted]
        for function in functions_in(claim.premise) + functions_in(claim.conclusion):
            code = function.__code__
            if Path(code.co_filename).is_file():
                parts.append(Path(code.co_filename).read_bytes())
            else:  # typed at a prompt
                parts += [code.co_code, code.co_names]
    return hashlib.sha256(repr(parts).encode()).hexdigest()
