"""The numbers that affect results: one frozen record for each method.

Each field's type says where its value comes from.

- `Derived`: it follows from the theory, or from floating-point arithmetic.
- `Conventional`: a customary choice or a limit of work, which was not tuned.
- `Fitted`: it was chosen by simulation.
"""

from typing import Annotated, TypeVar

_Value = TypeVar("_Value")
Derived = Annotated[_Value, "derived"]
Conventional = Annotated[_Value, "conventional"]
Fitted = Annotated[_Value, "fitted"]
