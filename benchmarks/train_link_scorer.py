"""Rebuild the pretrained link scorer from labelled tables, and measure it leave-one-table-out.

    python -m benchmarks.train_link_scorer DIRECTORY               # writes pretrained.json
    python -m benchmarks.train_link_scorer DIRECTORY --evaluate    # writes nothing

DIRECTORY holds Parquet tables in the format of `benchmarks.accuracy`. Training needs LightGBM.
"""

import argparse
import json
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import lightgbm
import numpy as np
import pandas as pd

from benchmarks.tasks import Task
from workbench.comparison.record_tokens import RecordTokens
from workbench.pipeline import link_rescoring
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.linkage import needs_rescoring
from workbench.pipeline.scoring import score_table
from workbench.pipeline.stacking import stack_tables
from workbench.scoring import pretrained

MAX_TASK_ROWS = 8000
MIN_TRUE_PAIRS = 30
PARTIAL_OVERLAP_FRACTION = 0.45
SAMPLED_PAIRS_PER_TASK = 3000
EASY_PAIR_SAMPLING_RATE = 0.2
MAX_EASY_COSINE = 0.5
TRUE_PAIR_WEIGHT_PER_TASK = 500  # Every task weighs the same, whatever its size.
PEOPLE_TASK_WEIGHT = 0.3  # The scorer is not applied to people, but they add variety.
TREE_COUNT = 120
TREE_DEPTH = 4
PARAMETERS = {
    "objective": "binary",
    "max_depth": TREE_DEPTH,
    "num_leaves": 2**TREE_DEPTH,
    "learning_rate": 0.1,
    "min_data_in_leaf": 50,
    "lambda_l2": 20,
    "feature_fraction": 0.35,
    "max_bin": 63,
    "monotone_constraints": [feature.direction for feature in pretrained.FEATURES],
    "use_missing": False,
    "boost_from_average": False,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}
_FEATURE_NAMES = [feature.name for feature in pretrained.FEATURES]


class TrainingPairs(NamedTuple):
    """Weighted candidate pairs of one link task."""

    features: np.ndarray
    is_match: np.ndarray
    weights: np.ndarray


def generate_training_tasks(table: pd.DataFrame) -> Iterator[Task]:
    """Yield link tasks from `table`: as it is, and with partial overlap.

    A deduplication table is split into two sides, with one row of each entity on each.
    """
    generator = np.random.default_rng(0)
    if "source" not in table:
        rank = table.groupby("entity").cumcount()
        is_swapped = generator.random(table["entity"].nunique()) < 0.5
        side = (rank + is_swapped[pd.factorize(table["entity"])[0]]) % 2
        table = table.assign(source=side.map({0: "a", 1: "b"}))[rank < 2]
    entity_hashes = pd.util.hash_array(table["entity"].to_numpy(object))
    table = table[entity_hashes % len(table) < MAX_TASK_ROWS]
    yield Task.from_tables(table)
    yield Task.from_tables(table[generator.random(len(table)) < PARTIAL_OVERLAP_FRACTION])


def extract_training_pairs(task: Task) -> TrainingPairs | None:
    """Return a sample of the candidates of `task`, or None if few of them are matches."""
    stacked = stack_tables(*(table.drop(columns="entity") for table in task.tables), None, None)
    config = MatchConfig(stacked.roles)
    scoring = score_table(stacked.table, config, sides=stacked.sides)
    records, tokens = scoring.records, RecordTokens(scoring.records)
    left, right = link_rescoring.generate_link_candidates(
        scoring, tokens, stacked.sides[records.first_rows]
    )
    entities = pd.factorize(pd.concat([table["entity"] for table in task.tables]))[0]
    is_match = entities[records.first_rows[left]] == entities[records.first_rows[right]]
    if is_match.sum() < MIN_TRUE_PAIRS:
        return None
    features = pretrained.compute_features(tokens, scoring.fellegi_sunter, left, right)
    cosines = features[:, [name.endswith("cosine") for name in _FEATURE_NAMES]].max(axis=1)
    rates = np.where(is_match | (cosines > MAX_EASY_COSINE), 1, EASY_PAIR_SAMPLING_RATE)
    rates = np.minimum(1, rates * SAMPLED_PAIRS_PER_TASK / rates.sum())
    is_sampled = np.random.default_rng(0).random(len(rates)) < rates
    weights = TRUE_PAIR_WEIGHT_PER_TASK / is_match.sum() / rates[is_sampled]
    if not needs_rescoring(scoring, config):
        weights *= PEOPLE_TASK_WEIGHT
    return TrainingPairs(features[is_sampled], is_match[is_sampled], weights)


def train_ensemble(samples: list[TrainingPairs]) -> dict[str, Any]:
    """Fit the trees, and return them in the format of `pretrained.json`."""
    features, is_match, weights = (np.concatenate(part) for part in zip(*samples, strict=True))
    dataset = lightgbm.Dataset(features, is_match, weight=weights)
    trees = lightgbm.train(PARAMETERS, dataset, TREE_COUNT).dump_model()["tree_info"]
    split_count = 2**TREE_DEPTH - 1
    split_features = np.zeros((len(trees), split_count), int)
    values = np.zeros((len(trees), 2 * split_count + 1))  # Thresholds, then leaf values.

    def store_node(tree: int, index: int, node: dict[str, Any]) -> None:
        if index >= split_count:
            values[tree, index] = node["leaf_value"] / np.log(2)
            return
        # A leaf above the last level is repeated under a split that has no effect.
        split_features[tree, index] = node.get("split_feature", 0)
        values[tree, index] = node.get("threshold", 0)
        store_node(tree, 2 * index + 1, node.get("left_child", node))
        store_node(tree, 2 * index + 2, node.get("right_child", node))

    for tree_index, tree in enumerate(trees):
        store_node(tree_index, 0, tree["tree_structure"])
    return {
        "feature_names": _FEATURE_NAMES,
        "depth": TREE_DEPTH,
        "features": split_features.tolist(),
        "thresholds": values[:, :split_count].round(4).tolist(),
        "leaf_values": values[:, split_count:].round(4).tolist(),
    }


def get_table_family(name: str) -> str:
    """Return `name` without a final number. The tables of a family are left out together."""
    return re.sub(r"\d+$", "", name)


def evaluate_left_out(
    name: str, task: Task, samples: dict[str, list[TrainingPairs]]
) -> tuple[float, float]:
    """Return F1 on `task`, and on a part of it, with trees that have not seen its family."""
    others = [
        sample
        for other_name, table_samples in samples.items()
        if get_table_family(other_name) != get_table_family(name)
        for sample in table_samples
    ]
    ensemble = pretrained.parse_ensemble(train_ensemble(others))
    partial = task.map_tables(
        lambda table: table.sample(frac=PARTIAL_OVERLAP_FRACTION, random_state=len(table))
    )
    with patch.object(link_rescoring, "load_ensemble", return_value=ensemble):
        full_f1, partial_f1 = (part.score_result(part.run_matcher()).f1 for part in (task, partial))
    return full_f1, partial_f1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--exclude", nargs="*", default=[], help="tables that are not read")
    parser.add_argument("--evaluate", nargs="*", help="link tables to leave out in turn (all)")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    paths = sorted(options.directory.glob("*.parquet"))
    tables = {
        path.stem: pd.read_parquet(path) for path in paths if path.stem not in options.exclude
    }
    samples = {
        name: list(filter(None, map(extract_training_pairs, generate_training_tasks(table))))
        for name, table in tables.items()
        if table["entity"].duplicated().any()
    }
    if options.evaluate is None:
        document = train_ensemble([sample for parts in samples.values() for sample in parts])
        path = Path(pretrained.__file__).with_name(pretrained.ENSEMBLE_FILE_NAME)
        path.write_text(json.dumps(document, separators=(",", ":")) + "\n", encoding="utf-8")
        print(f"Wrote {path.name} from {sum(map(bool, samples.values()))} tables.")
        return
    print(f"{'table':28}{'F1':>7}{'partial overlap':>17}")
    for name in options.evaluate or [name for name in tables if "source" in tables[name]]:
        full_f1, partial_f1 = evaluate_left_out(name, Task.from_tables(tables[name]), samples)
        print(f"{name:28}{full_f1:7.3f}{partial_f1:17.3f}", flush=True)


if __name__ == "__main__":
    main()
