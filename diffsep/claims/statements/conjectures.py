"""Claims and algorithms from a user's Python file."""

import runpy
from pathlib import Path
from typing import Any

from diffsep.claims.statements.case import Algorithm
from diffsep.claims.statements.catalog import BUILT_IN
from diffsep.claims.statements.claim import Claim, describe_error
from diffsep.errors import DiffsepError, require_choice


def load_claims(path: Path) -> list[Claim]:
    """Run the file, and collect the claims that it leaves in variables or lists, but not built-in ones."""
    namespace = _run(path)
    values = [
        item
        for value in namespace.values()
        for item in (value if isinstance(value, list | tuple) else [value])
    ]
    claims = [value for value in values if isinstance(value, Claim) and not _is_built_in(value)]
    if not claims:
        raise DiffsepError(f"{path} defines no claim. Assign a diffsep.Claim(...) to a variable.")
    return claims


def load_algorithm(address: str) -> Algorithm:
    """The function that `FILE.py:FUNCTION` names. Anything else is left as the name of a built-in one."""
    path, _, name = address.rpartition(":")
    if not path:
        if name.endswith(".py"):
            raise DiffsepError(f"Name the function too, as in {name}:FUNCTION.")
        return address
    functions = {key: value for key, value in _run(Path(path)).items() if callable(value)}
    require_choice("function", name, functions)
    algorithm: Algorithm = functions[name]
    return algorithm


def _is_built_in(claim: Claim) -> bool:
    return claim.id in BUILT_IN and claim.conclusion is BUILT_IN[claim.id].conclusion


def _run(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise DiffsepError(f"Cannot read {path}: there is no such file.")
    try:
        return runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise DiffsepError(f"Cannot load {path}. {describe_error(error, str(path))}") from error
