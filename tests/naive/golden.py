"""Reference implementation of survivorship, for lower-case values without placeholders."""

from collections import Counter


def compute_scores(rows, column, rule):
    """Score each row that has a value in `column` under `rule`. The highest score wins."""
    candidates = [row for row in rows if row[column]]
    value_counts = Counter(row[column] for row in candidates)
    score_row = {
        "most_frequent": lambda row: value_counts[row[column]],
        "longest": lambda row: len(row[column]),
        "most_complete": lambda row: sum(map(bool, row.values())),
        "most_recent": lambda row: row["updated"] or "",
        "ranked_sources": lambda row: {"crm": 2, "web": 1}.get(row["source"], 0),
        "smallest": lambda row: -int(row[column]),
        "largest": lambda row: int(row[column]),
    }[rule]
    return [(score_row(row), row[column]) for row in candidates]


def find_best_values(rows, column, rule):
    scores = compute_scores(rows, column, rule)
    return {value for score, value in scores if score == max(scores)[0]} or {None}
