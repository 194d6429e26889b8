"""Regression on the exact covariance of a numeric model, by textbook matrix algebra."""

import sympy


class Moments:
    """Variables as row vectors of weights on the noises: X = (I - B)^-1 e."""

    def __init__(self, model, env):
        self.names = list(model.nodes)
        self.unit = sympy.eye(len(self.names))
        direct = sympy.zeros(len(self.names))
        for edge in model.edges:
            direct[self.names.index(edge.target), self.names.index(edge.source)] = edge.coefficient(env)
        self.total = (self.unit - direct).inv()
        self.variances = sympy.diag(*(model.nodes[name].noise(env) for name in self.names))

    def noise(self, name):
        return self.unit.row(self.names.index(name))

    def variable(self, name):
        return self.total.row(self.names.index(name))

    def covariance(self, first, second):
        return (first * self.variances * second.T)[0]

    def regression(self, response, regressors):
        rows = sympy.Matrix.vstack(*map(self.variable, regressors))
        weighted = rows * self.variances
        return (weighted * rows.T).solve(weighted * self.variable(response).T), rows

    def residual(self, response, regressors):
        if not regressors:
            return self.variable(response)
        coefficients, rows = self.regression(response, regressors)
        return self.variable(response) - coefficients.T * rows
