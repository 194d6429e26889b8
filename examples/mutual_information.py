"""Section 4.1 of Bystrova and Devijver (2026): information changes where the direct effect does not."""

import sympy

import diffsep as ds

model = ds.Model.parse("X -> Y; Z -> Y [changed]")
a = ds.parameter(model, "X", "Y")
var_x, var_z, var_noise = (ds.parameter(model, name) for name in ("X", "Z", "Y"))

for env in (1, 2):
    b = ds.parameter(model, "Z", "Y", env=env)
    squared_correlation = a**2 * var_x / (a**2 * var_x + b**2 * var_z + var_noise)
    information = ds.mutual_information(model, "X", "Y", env=env)
    print(f"Environment {env}: I(X; Y) = {information}")

    # The paper's formulas, with I = -log(1 - ρ²) / 2.
    assert ds.squared_partial_correlation(model, "X", "Y", env=env) == squared_correlation
    assert sympy.cancel(sympy.exp(-2 * information) - (1 - squared_correlation)) == 0
    assert b in information.free_symbols
    assert ds.coefficient(model, "Y", on="X", env=env) == a

print(f"The coefficient of X is {a} in both.")
