"""The linear models of a model tree: fitted, simplified, used to prune it, and smoothed.

A `table` has a row for the constant 1, for each standardised continuous covariate and, last, for the
target. Its columns are the training rows in the order of `Nodes.rows`, so a node's lie side by side.
A model has a coefficient for each row but the last.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...runtime.arrays import Array
from ...runtime.kernel import inline_kernel, kernel, vector_kernel
from .growing import Nodes
from .steps import LEAF

# A term is left out if the others explain all but this share of it, or it barely varies in the node.
_COLLINEAR = 1e-6
# Rows whose error is this many times the mean absolute error are left out of a model's fit.
_OUTLIER = 5.0
# Quinlan's (rows + parameters) / (rows − parameters) keeps far more rules than R's Cubist has.
_PARAMETER_COST = 2.0
# In smoothing, an ancestor's model counts for at least this many rows.
_ANCESTOR_ROWS = 8.0


@vector_kernel
def apply_model(model: Array, table: Array, start: Any, end: Any, predicted: Array) -> float:
    """Write a model's predictions for a span of columns; return the sum of their absolute errors."""
    own, target, error = predicted[start:end], table[-1, start:end], 0.0
    for at in range(len(own)):
        own[at] = model[0]
    for term in range(1, len(model)):
        if model[term]:
            weight, values = model[term], table[term, start:end]
            for at in range(len(own)):
                own[at] += weight * values[at]
    for at in range(len(own)):
        error += abs(target[at] - own[at])
    return error


@vector_kernel
def _add_products(table: Array, start: Any, end: Any, products: Array) -> None:
    for first in range(len(table)):
        for second in range(first + 1):
            one, other, total = table[first, start:end], table[second, start:end], 0.0
            for at in range(len(one)):
                total += one[at] * other[at]
            products[first, second] = products[second, first] = total


@inline_kernel
def _sweep(matrix: Array, size: int, pivot: int) -> None:
    """Put a term into the regression, or take it out again (Goodnight 1979)."""
    inverse = 1 / matrix[pivot, pivot]
    for column in range(size):
        matrix[pivot, column] *= inverse
    for row in range(size):
        if row != pivot:
            factor = matrix[row, pivot]
            for column in range(size):
                matrix[row, column] -= factor * matrix[pivot, column]
            matrix[row, pivot] = -factor * inverse
    matrix[pivot, pivot] = inverse


@inline_kernel
def _expected(error: float, rows: float, parameters: float) -> float:
    """An error on training rows, raised to what new rows can be expected to show."""
    return (
        error * (rows + _PARAMETER_COST * parameters) / (rows - parameters) if rows > parameters else np.inf
    )


@kernel
def _solve(products: Array, terms: Array, matrix: Array, inside: Array, model: Array) -> int:
    """Regress the last of `terms` on the others, leaving `matrix` swept. Count the terms `inside`."""
    size, rows, parameters = len(terms), products[0, 0], 0
    for first in range(size):
        for second in range(size):
            matrix[first, second] = products[terms[first], terms[second]]
    for at in range(size - 1):
        variation = products[terms[at], terms[at]] - products[0, terms[at]] ** 2 / rows
        inside[at] = at == 0 or matrix[at, at] > _COLLINEAR * (variation + 1e-3 * rows)
        if inside[at]:
            _sweep(matrix, size, at)
            parameters += 1
    for at in range(size - 1):
        model[terms[at]] = matrix[at, size - 1] if inside[at] else 0.0
    return parameters


@kernel
def _list_terms(allowed: Array) -> Array:
    """The table's rows for the constant, the `allowed` terms and the target."""
    terms, size = np.zeros(len(allowed), np.int64), 0
    for term in range(len(allowed)):
        terms[size] = term
        size += term == 0 or term == len(allowed) - 1 or allowed[term]
    return terms[:size]


@kernel
def fit_residuals(table: Array, columns: Array, allowed: Array, residuals: Array) -> float:
    """Regress the target on the `allowed` terms in some columns. Write their residuals; sum their squares."""
    terms = _list_terms(allowed)
    size, start, end = len(terms), np.uint64(0), np.uint64(len(columns))
    part, products, matrix = np.empty((size, len(columns))), np.zeros((size, size)), np.zeros((size, size))
    for term in range(size):
        for at in range(len(columns)):
            part[term, at] = table[terms[term], columns[at]]
        terms[term] = term
    model, predicted, squares = np.zeros(size - 1), np.zeros(len(columns)), 0.0
    _add_products(part, start, end, products)
    _solve(products, terms, matrix, np.zeros(size, np.bool_), model)
    apply_model(model, part, start, end, predicted)
    for at in range(len(columns)):
        residuals[columns[at]] = part[-1, at] - predicted[at]
        squares += residuals[columns[at]] ** 2
    return squares


@kernel
def _fit_simplest(
    table: Array, start: Any, end: Any, products: Array, allowed: Array, model: Array, predicted: Array
) -> tuple[float, int]:
    """Fit the `allowed` terms, then drop the least useful one by one, and keep the best of these models.

    Returns its absolute error and its number of parameters.
    """
    terms, rows = _list_terms(allowed), products[0, 0]
    size = len(terms)
    matrix, inside, trial = np.zeros((size, size)), np.zeros(size, np.bool_), np.zeros(len(model))
    parameters = _solve(products, terms, matrix, inside, trial)
    limit = _OUTLIER * (apply_model(trial, table, start, end, predicted) / rows + 1e-9)
    products = products.copy()
    for at in range(start, end):
        if abs(table[-1, at] - predicted[at]) > limit:
            for first in terms:
                for second in terms:
                    products[first, second] -= table[first, at] * table[second, at]
    if products[0, 0] < rows:
        parameters = _solve(products, terms, matrix, inside, trial)
    best, best_error, best_parameters = np.inf, 0.0, 1
    while True:
        weakest, least = 0, np.inf
        for at in range(size - 1):
            trial[terms[at]] = matrix[at, size - 1] if inside[at] else 0.0
            if at and inside[at] and matrix[at, size - 1] ** 2 / matrix[at, at] < least:
                weakest, least = at, matrix[at, size - 1] ** 2 / matrix[at, at]
        error = apply_model(trial, table, start, end, predicted)
        expected = _expected(error + 1e-9 * rows, rows, parameters)
        if expected <= best:
            best, best_error, best_parameters = expected, error, parameters
            for term in range(len(model)):
                model[term] = trial[term]
        if not weakest:
            return best_error, best_parameters
        _sweep(matrix, size, weakest)
        inside[weakest], parameters = False, parameters - 1


@kernel
def fit_and_prune(nodes: Nodes, table: Array, allowed: Array) -> tuple[Array, Array]:
    """Fit each node's model, and make it a leaf where that is expected to do as well as its subtree.

    `allowed` marks the terms tested above each node; those tested at or below it are added, and a model
    may use all of these. Returns the models, and the error that each test is expected to save.
    """
    count, width = allowed.shape
    models, products = np.zeros((count, width - 1)), np.zeros((count, width, width))
    predicted = np.zeros(table.shape[1])
    errors, parameters, savings = np.zeros(count), np.zeros(count), np.zeros(count)
    for node in range(count - 1, -1, -1):
        start, end, left = nodes.spans[node, 0], nodes.spans[node, 1], nodes.left[node]
        if nodes.covariate[node] == LEAF:
            _add_products(table, start, end, products[node])
        else:
            for first in range(width):
                allowed[node, first] |= allowed[left, first] | allowed[left + 1, first]
                for second in range(width):
                    products[node, first, second] = (
                        products[left, first, second] + products[left + 1, first, second]
                    )
        errors[node], parameters[node] = _fit_simplest(
            table, start, end, products[node], allowed[node], models[node], predicted
        )
        if nodes.covariate[node] != LEAF:
            rows, error = products[node, 0, 0], errors[left] + errors[left + 1]
            split_parameters = parameters[left] + parameters[left + 1] + 1
            savings[node] = _expected(errors[node], rows, parameters[node]) - _expected(
                error, rows, split_parameters
            )
            if savings[node] > 1e-9 * rows:
                errors[node], parameters[node] = error, split_parameters
            else:
                nodes.covariate[node] = LEAF
    return models, savings


@kernel
def smooth(nodes: Nodes, leaf: int, parent: Array, table: Array, models: Array, model: Array) -> None:
    """Write to `model` a leaf's model blended with each ancestor's in turn.

    The blend is the one with the least squared error on the leaf's rows, which follows from the
    variances and covariance of the two models' errors, moved towards the ancestor if rows are few.
    """
    node, start, end = leaf, nodes.spans[leaf, 0], nodes.spans[leaf, 1]
    own, above = np.empty(table.shape[1]), np.empty(table.shape[1])
    for term in range(len(model)):
        model[term] = models[leaf, term]
    while node:
        rows, node = np.float64(nodes.spans[node, 1] - nodes.spans[node, 0]), parent[node]
        apply_model(model, table, start, end, own)
        apply_model(models[node], table, start, end, above)
        shared = apart = 0.0
        for at in range(start, end):
            shared += (table[-1, at] - above[at]) * (own[at] - above[at])
            apart += (own[at] - above[at]) ** 2
        share = min(max(shared / apart, 0.0), 1.0) if apart > 0 else 1.0
        share *= rows / (rows + _ANCESTOR_ROWS)
        for term in range(len(model)):
            model[term] = share * model[term] + (1 - share) * models[node, term]
