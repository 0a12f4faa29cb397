"""Reference implementations of tokenisation, token overlap and tree inference."""

import math
import re
from itertools import pairwise

_UNSEGMENTED = "\u0e00-\u0eff\u3000-\U0010ffff"


def split_words(text):
    words = re.findall(f"[{_UNSEGMENTED}]|[^ {_UNSEGMENTED}]+", text)
    joined = [a + b for a, b in pairwise(words) if re.search("[0-9]", b)]
    return {*words, *joined}


def split_ngrams(text):
    text, ngrams = text.replace(" ", ""), set()
    for start in range(len(text)):
        for stop in range(start + 1, len(text) + 1):
            ngram = text[start:stop]
            if len(ngram) + len(re.findall(f"[{_UNSEGMENTED}]", ngram)) / 2 >= 3:
                ngrams.add(ngram)
                break
    return ngrams or ({text} if text else set())


def compute_weights(documents):
    total = len(documents) + 20
    counts = {token: sum(token in d for d in documents) for token in set().union(*documents)}
    return {
        token: math.log(total / max(count, 2)) / math.log(total / 2)
        for token, count in counts.items()
    }


def measure_overlap(left, right, weights):
    """Return the measures in the order of the kernel's columns."""
    if not left or not right:
        return [math.nan] * 11

    def sum_weights(tokens, power=1):
        return sum(weights[token] ** power for token in tokens)

    def find_max_weight(tokens):
        return max((weights[token] for token in tokens), default=0)

    def sum_numeric_weights(tokens):
        return sum_weights(token for token in tokens if re.search("[0-9]", token))

    shared = left & right
    measures = [
        sum_weights(shared, 2) / math.sqrt(sum_weights(left, 2) * sum_weights(right, 2)),
        sum_weights(shared) / min(sum_weights(left), sum_weights(right)),
    ]
    for measure in sum_weights, find_max_weight, sum_numeric_weights:
        measures += [measure(shared), *sorted([measure(left - right), measure(right - left)])]
    return measures


def predict_ensemble(features, thresholds, leaf_values, sample):
    total = 0
    for tree_features, tree_thresholds, tree_values in zip(
        features, thresholds, leaf_values, strict=True
    ):
        node = 0
        while node < len(tree_features):
            node = 2 * node + (2 if sample[tree_features[node]] > tree_thresholds[node] else 1)
        total += tree_values[node - len(tree_features)]
    return total
