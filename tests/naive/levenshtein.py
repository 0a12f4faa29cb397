"""Reference implementation of edit distance with the full Wagner-Fischer matrix."""


def compute_edit_distance(left, right, transpositions=False):
    """Return the Levenshtein distance, or optimal string alignment if `transpositions` is set."""
    costs = [[i + j for j in range(len(right) + 1)] for i in range(len(left) + 1)]
    for i in range(1, len(left) + 1):
        for j in range(1, len(right) + 1):
            substitution_cost = costs[i - 1][j - 1] + (left[i - 1] != right[j - 1])
            costs[i][j] = min(substitution_cost, costs[i - 1][j] + 1, costs[i][j - 1] + 1)
            if (
                transpositions
                and i > 1
                and j > 1
                and (left[i - 1], left[i - 2]) == (right[j - 2], right[j - 1])
            ):
                costs[i][j] = min(costs[i][j], costs[i - 2][j - 2] + 1)
    return costs[-1][-1]
