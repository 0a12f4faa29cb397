"""Candidate pairs of a points rule, from cached similarities or from a new search."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Lock

from workbench.blocking.similarity_join import AgreementPairs, PointsSearch
from workbench.comparison.points_rule import (
    PairSimilarities,
    PointsRule,
    SearchBounds,
    compute_pair_similarities,
)


@dataclass(frozen=True, eq=False)
class CandidateCache:
    """Pairs of runs. `cached_pairs` holds all within `bounds`; if None, each use searches."""

    search: PointsSearch
    max_pairs: int
    bounds: SearchBounds | None = None
    cached_pairs: PairSimilarities | None = None

    def covers_rule(self, rule: PointsRule) -> bool:
        """Return whether all candidates of `rule` are cached."""
        return self.bounds is not None and self.bounds.covers_rule(rule)

    def prepare_for_rules(self, rule: PointsRule, *others: PointsRule) -> CandidateCache:
        """Cache the pairs of `rule` and, within `max_pairs`, of `others` and the old bounds."""
        if all(self.covers_rule(required_rule) for required_rule in (rule, *others)):
            return self
        widest = SearchBounds.from_rules(rule, *others, *([self.bounds] if self.bounds else []))
        narrowest = SearchBounds.from_rules(rule)
        is_same = (
            widest.thresholds == narrowest.thresholds
            and (widest.is_candidate == narrowest.is_candidate).all()
        )
        for bounds in [widest] if is_same else [widest, narrowest]:
            if (pairs := self.search.collect_pairs(bounds, self.max_pairs)) is not None:
                # The cache has the later run on the left.
                similarities = compute_pair_similarities(
                    self.search.fields, pairs.right, pairs.left
                )
                return replace(self, bounds=bounds, cached_pairs=similarities)
        return self

    def for_each_chunk(self, rule: PointsRule, consume: Callable[[AgreementPairs], None]) -> None:
        """Call `consume` on each chunk of the candidates of `rule`, never concurrently."""
        if self.cached_pairs and self.covers_rule(rule):
            patterns = self.cached_pairs.compute_patterns(rule)
            consume(
                AgreementPairs(
                    self.cached_pairs.left, self.cached_pairs.right, patterns
                ).filter_pairs(rule.is_candidate[patterns])
            )
            return
        lock = Lock()

        def consume_serially(pairs: AgreementPairs) -> None:
            with lock:
                consume(pairs)

        self.search.run(SearchBounds.from_rules(rule), consume_serially)
