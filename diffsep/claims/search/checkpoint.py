"""The running totals of a trial, kept in a file so that it can resume."""

import hashlib
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec

import diffsep
from diffsep.claims.search.scope import Scope
from diffsep.claims.search.tally import Tally
from diffsep.claims.statements.claim import Claim, source_file
from diffsep.errors import DiffsepError
from diffsep.files import FilePath, check_destination, read_text, write_whole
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
            if Path(path).exists():
                self._resume(path, scope)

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

    def _resume(self, path: FilePath, scope: Scope) -> None:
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
        self._state = saved
        log.warning("Resuming after %s of %s structures.", f"{self.done:,}", f"{scope.structures:,}")


def _fingerprint(claims: Sequence[Claim], scope: Scope) -> str:
    """Changes with the scope, the claims, and the text of the files that state them."""
    parts: list[object] = [diffsep.__version__, str(scope)]
    for claim in claims:
        parts += [claim.id, claim.statement, claim.over]
        for predicate in (claim.premise, claim.conclusion):
            if (name := source_file(predicate)) and Path(name).is_file():
                parts.append(Path(name).read_bytes())
            elif code := getattr(predicate, "__code__", None):  # typed at a prompt
                parts += [code.co_code, code.co_names]
    return hashlib.sha256(repr(parts).encode()).hexdigest()
