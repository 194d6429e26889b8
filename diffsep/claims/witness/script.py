"""A witness as a program that needs only sympy, for a reader who does not trust diffsep."""

from fractions import Fraction

from diffsep.claims.facts.facts import Asked
from diffsep.claims.facts.single import ModelFacts
from diffsep.claims.result import Fact
from diffsep.claims.statements.claim import Claim
from diffsep.model.parts import Parameter

_ALGEBRA = '''
def effects(env):
    B = sp.Matrix([[edges[env].get((u, v), 0) for u in names] for v in names])
    return (sp.eye(len(names)) - B).inv()


def covariance(env, x, y, given):
    """Of the residuals of x and y on `given`, where X = BX + e."""
    shared = sp.Matrix([[covariances[env].get((u, v), 0) for u in names] for v in names])
    S = effects(env) * (sp.diag(*noises[env]) + shared + shared.T) * effects(env).T
    for z in map(names.index, given):
        S -= S[:, z] * S[z, :] / S[z, z]
    return S[names.index(x), names.index(y)]


def coefficient(env, response, regressor, given):
    return covariance(env, response, regressor, given) / covariance(env, regressor, regressor, given)


def squared_correlation(env, x, y, given):
    return coefficient(env, x, y, given) * coefficient(env, y, x, given)


def effect(env, response, cause, given):
    return effects(env)[names.index(response), names.index(cause)]


def precision(env, x, y, others):
    if x == y:
        return 1 / covariance(env, x, x, others)
    return -coefficient(env, x, y, others) / covariance(env, x, x, [y, *others])


def compare(text, quantity, x, y, given, equal):
    first, second = (sp.factor(quantity(env, x, y, given)) for env in (1, 2))
    print(f"{text}: {first} {'and' if equal else 'against'} {second}")
    assert (sp.cancel(first - second) == 0) == equal

'''


def witness_script(claim: Claim, facts: ModelFacts, described: dict[Fact, Asked | None]) -> str:
    model, names = facts.model(), facts.variables
    # Users' words go in as string literals only, where no line break in them can become code.
    lines = [
        "import sympy as sp",
        "",
        f"print({f'Counterexample to {claim.id}. {claim.statement}'.strip()!r})",
    ]
    lines += [f"print({model.notation!r})", "", f"names = {sorted(model.nodes)}"]
    for table, edges in (("edges", model.edges), ("covariances", model.covariances)):
        lines.append(f"{table} = {{")
        for env in (1, 2):
            entries = (f"{e.source, e.target}: {_value(e.coefficient(env))}" for e in edges if e.is_in(env))
            lines.append(f"    {env}: {{{', '.join(entries)}}},")
        lines.append("}")
    variances = (
        f"{env}: [{', '.join(_value(model.nodes[name].noise(env)) for name in sorted(model.nodes))}]"
        for env in (1, 2)
    )
    lines += [f"noises = {{{', '.join(variances)}}}  # variances", "", _ALGEBRA]
    for fact, question in described.items():
        if question and question[0] == "equal":
            _, measure, x, y, given = question
            quantity = "squared_correlation" if measure == "information" else measure
            arguments = f"{names[x]!r}, {names[y]!r}, {list(facts.names(given))}"
            lines.append(
                f"compare({fact.text!r}, {quantity}, {arguments}, equal={bool(facts.answer(question))})"
            )
        else:
            lines.append(f"print({f'{fact.text} (not recomputed here)'!r})")
    return "\n".join(lines).replace("²", "^2").replace("∪", "or") + "\n"


def _value(parameter: Parameter) -> str:
    if isinstance(parameter, Fraction):
        return str(parameter) if parameter.denominator == 1 else f"sp.Rational{parameter.as_integer_ratio()}"
    from diffsep.algebra.symbols import symbol  # sympy loads slowly, and numbers do not need it

    return f"sp.Symbol({str(symbol(parameter))!r})"
