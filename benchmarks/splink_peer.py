"""Splink 5 on DuckDB, the baseline of the accuracy and speed benchmarks."""

from typing import Any

import duckdb
import numpy as np
import pandas as pd
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

from benchmarks.scores import PairCounts, score_clusters, to_match_weight
from benchmarks.splink_recipes import BlockingRule, Recipe

SEED = 2


def _to_splink_rule(rule: BlockingRule) -> Any:
    return rule if isinstance(rule, str) else block_on(*rule)


class SplinkModel:
    """A recipe trained on one table, with every candidate pair scored."""

    def __init__(self, recipe: Recipe, table: pd.DataFrame) -> None:
        self._recipe = recipe
        self._sources = ["a", "b"] if "source" in table.columns else []
        rows = table.drop(columns="entity", errors="ignore").assign(unique_id=range(len(table)))
        connection = duckdb.connect()
        derived_sql = "".join(f", {sql} as {name}" for name, sql in recipe.derived_columns.items())
        relation = connection.from_df(rows).project(f"*{derived_sql}")
        database = DuckDBAPI(connection)
        tables = [
            database.register(
                relation.filter(f"source = '{source}'").to_arrow_table(),
                dataset_display_name=source,
            )
            for source in self._sources
        ] or [database.register(relation.to_arrow_table())]
        settings = SettingsCreator(
            link_type="link_only" if self._sources else "dedupe_only",
            comparisons=list(recipe.comparisons),
            blocking_rules_to_generate_predictions=[
                _to_splink_rule(rule) for rule in recipe.blocking_rules
            ],
            retain_matching_columns=False,
        )
        self._linker = Linker(tables, settings, log_level="ERROR")
        training = self._linker.training
        training.estimate_probability_two_random_records_match(
            [_to_splink_rule(rule) for rule in recipe.deterministic_rules],
            recall=recipe.deterministic_recall,
        )
        training.estimate_u_using_random_sampling(max_pairs=recipe.u_sample_pair_count, seed=SEED)
        for rule in recipe.em_blocking_rules:
            training.estimate_parameters_using_expectation_maximisation(
                _to_splink_rule(rule),
                estimate_without_term_frequencies=not recipe.em_uses_term_frequencies,
            )
        self._pairs = self._linker.inference.predict()

    def compute_labels(self, match_weight: float) -> np.ndarray:
        """Return each row's cluster label, linking pairs of at least `match_weight`."""
        clustering = self._linker.clustering
        if self._recipe.one_to_one:
            clusters = clustering.cluster_using_single_best_links(
                self._pairs, self._sources, threshold_match_weight=match_weight
            )
        else:
            clusters = clustering.cluster_pairwise_predictions_at_threshold(
                self._pairs, threshold_match_weight=match_weight
            )
        sorted_clusters = (
            clusters.as_duckdbpyrelation().order("unique_id").project("cluster_id").df()
        )
        clusters.drop_table_from_database_and_remove_from_cache()
        return pd.factorize(sorted_clusters["cluster_id"])[0]


def score_at_weight(model: SplinkModel, table: pd.DataFrame, match_weight: float) -> PairCounts:
    """Score the clusters of `model` at `match_weight` against `table["entity"]`."""
    return score_clusters(table["entity"], model.compute_labels(match_weight), table.get("source"))


def compute_best_score(recipe: Recipe, table: pd.DataFrame) -> PairCounts:
    """Return Splink's pair counts at the threshold of `recipe` that has the highest F1."""
    model = SplinkModel(recipe, table)
    scores = [
        score_at_weight(model, table, to_match_weight(threshold)) for threshold in recipe.thresholds
    ]
    return max(scores, key=lambda score: score.f1)
