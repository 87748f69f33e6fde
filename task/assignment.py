"""The cheapest way to pair rows with columns. SciPy has this, but Blender doesn't have SciPy."""

import numpy as np

from ..geometry.arrays import Array


def cheapest_pairs(costs: Array) -> list[tuple[int, int]]:
    """(row, column) for each row or each column, whichever are fewer, by augmenting paths."""
    if costs.shape[0] > costs.shape[1]:
        return sorted((row, column) for column, row in cheapest_pairs(costs.T.copy()))
    rows, columns = costs.shape
    row_of, column_of = np.full(columns, -1), np.full(rows, -1)
    row_price, column_price = np.zeros(rows), np.zeros(columns)
    for start in range(rows):
        distance, came_from = np.full(columns, np.inf), np.full(columns, -1)
        unvisited = np.ones(columns, bool)
        row, reached = start, 0.0
        while row >= 0:
            through = reached + costs[row] - row_price[row] - column_price
            shorter = unvisited & (through < distance)
            distance[shorter], came_from[shorter] = through[shorter], row
            reached = distance.min(where=unvisited, initial=np.inf)
            nearest = np.flatnonzero(unvisited & (distance == reached))
            column = nearest[np.argmin(row_of[nearest] >= 0)]
            unvisited[column] = False
            row = row_of[column]
        passed = np.flatnonzero(~unvisited & (row_of >= 0))
        row_price[start] += reached
        row_price[row_of[passed]] += reached - distance[passed]
        column_price[passed] -= reached - distance[passed]
        while row != start:
            row = row_of[column] = came_from[column]
            column_of[row], column = column, column_of[row]
    return list(enumerate(column_of.tolist()))
