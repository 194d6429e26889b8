"""Write a model, a formula, a witness and a table of verdicts as LaTeX, in the working folder."""

import diffsep as ds

trial = ds.check(["proposition-1", "proposition-2"], nodes=3)
results = {
    "model.tex": ds.Model.example("witness-a"),
    "formula.tex": ds.explain("witness-a", "X", on="Y"),
    "witness.tex": trial["proposition-2"].witness,
    "verdicts.tex": trial,
}
for name, result in results.items():
    result.save(name)
    print(f"Compile it with: pdflatex {name}")
