"""Simulate the ways in which real tables depart from the textbook model."""

import diffsep as ds

departures = {
    "shifted intercepts": {"shifts": 3},
    "every noise changes": {"noise_changes": 8},
    "hidden causes": {"hidden": [2, 3], "hidden_change": "variance"},
    "changed units": {"gains": 2},
    "sensor noise in one table": {"sensor_changes": 2},
}
for name, options in departures.items():
    model = ds.Model.random(8, degree=3, changes=2, seed=1, **options)
    first, second = model.sample(1000)
    print(f"{name}: standard deviations grow by up to {(second.std() / first.std()).max():.1f}")

first, second = model.sample(1000, standardise=True)
assert (abs(second.std() - 1) < 1e-9).all()
