"""Claims from a user's Python file."""

import runpy
from pathlib import Path

from diffsep.claims.statements.catalog import CLAIMS
from diffsep.claims.statements.claim import Claim, describe_error
from diffsep.errors import DiffsepError


def load_claims(path: Path) -> list[Claim]:
    """Run the file, and collect the claims that it leaves in variables or lists, but not built-in ones."""
    if not path.is_file():
        raise DiffsepError(f"Cannot read {path}: there is no such file.")
    try:
        namespace = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise DiffsepError(f"Cannot load {path}. {describe_error(error, str(path))}") from error
    values = [
        item
        for value in namespace.values()
        for item in (value if isinstance(value, list | tuple) else [value])
    ]
    claims = [value for value in values if isinstance(value, Claim) and value not in CLAIMS.values()]
    if not claims:
        raise DiffsepError(f"{path} defines no claim. Assign a diffsep.Claim(...) to a variable.")
    return claims
