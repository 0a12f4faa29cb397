"""An analyst's decisions about the result of `cluster_values`."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.text_conversion import to_text_array, to_valid_text
from workbench.utils.arrays import mark_run_starts
from workbench.utils.errors import WorkbenchError

MAX_SHOWN_LENGTH = 200


class ValueReview:
    """The accepted clusters, edited canonical values and excluded values of one column.

    Cluster `k` holds the values `offsets[k]:offsets[k + 1]` of `clusters`. A value alone is a
    cluster too, so that it can be renamed.
    """

    def __init__(self, clusters: pd.DataFrame) -> None:
        self.values = to_text_array(clusters["value"])
        self.counts = clusters["count"].to_numpy()
        is_start = (clusters["value"] == clusters["canonical"]).to_numpy()
        self.offsets = np.append(np.flatnonzero(is_start), len(clusters))
        self.labels = is_start.cumsum() - 1
        self.is_accepted = np.zeros(len(self.offsets) - 1, bool)
        self.is_excluded = np.zeros(len(clusters), bool)
        self.edited_values: dict[int, str] = {}
        self.has_variants = np.diff(self.offsets) > 1

    def find_clusters(self, query: str = "") -> np.ndarray:
        """Return the clusters with a value that contains `query`, or else those with variants."""
        if not query:
            is_listed = self.has_variants.copy()
            is_listed[list(self.edited_values)] = True
            return np.flatnonzero(is_listed)
        is_found = pc.match_substring(self.values, query, ignore_case=True)
        labels = self.labels[is_found.to_numpy(zero_copy_only=False)]
        return labels[mark_run_starts(labels)]

    def get_canonical_value(self, cluster: int) -> str:
        """Return the edited value of `cluster`, or else its first value that is not excluded."""
        if cluster in self.edited_values:
            return self.edited_values[cluster]
        start, stop = self.offsets[cluster : cluster + 2]
        return self.values[start + self.is_excluded[start:stop].argmin()].as_py()

    def set_canonical_value(self, cluster: int, text: str) -> None:
        """Set the canonical value of `cluster`, and accept it."""
        if not to_valid_text(text, "canonical value").strip():
            raise WorkbenchError("The new value cannot be empty. Untick the group to leave it.")
        self.edited_values[cluster], self.is_accepted[cluster] = text, True

    def set_excluded(self, value_index: int, is_excluded: bool) -> None:
        """Exclude a value from its cluster, or include it again."""
        self.is_excluded[value_index] = is_excluded
        cluster = int(self.labels[value_index])
        if is_excluded and self.edited_values.get(cluster) == self.values[value_index].as_py():
            del self.edited_values[cluster]

    def build_replacements(self) -> pd.DataFrame:
        """Return the `value`, `count` and `canonical` of each value that would change."""
        indices = np.flatnonzero(self.is_accepted[self.labels] & ~self.is_excluded)
        labels = self.labels[indices]
        is_first = mark_run_starts(labels)
        values = self.values.take(indices)
        canonical = values.filter(is_first).take(is_first.cumsum() - 1)
        edit_indices = pc.index_in(labels, pa.array(list(self.edited_values), pa.int64()))
        edits = pa.array(list(self.edited_values.values()), values.type).take(edit_indices)
        canonical = pc.coalesce(edits, canonical)
        table = pa.table({"value": values, "count": self.counts[indices], "canonical": canonical})
        return table.filter(pc.not_equal(values, canonical)).to_pandas()

    def describe_cluster(self, cluster: int, max_value_count: int) -> dict[str, Any]:
        """Return `cluster` with its first `max_value_count` values, as JSON values."""
        start, stop = map(int, self.offsets[cluster : cluster + 2])
        shown = range(start, min(stop, start + max_value_count))
        canonical = self.get_canonical_value(cluster)
        return {
            "cluster": cluster,
            "canonical": canonical,
            "accepted": bool(self.is_accepted[cluster]),
            "row_count": int(self.counts[start:stop][~self.is_excluded[start:stop]].sum()),
            "hidden_count": stop - shown.stop,
            "values": [
                {
                    "index": index,
                    "text": text[:MAX_SHOWN_LENGTH] + "…" * (len(text) > MAX_SHOWN_LENGTH),
                    "count": int(self.counts[index]),
                    "excluded": bool(self.is_excluded[index]),
                    "is_canonical": text == canonical,
                }
                for index, text in zip(shown, self.values[start : shown.stop].tolist(), strict=True)
            ],
        }

    def copy_decisions(self, previous: ValueReview) -> None:
        """Adopt the decisions of `previous`, a review of the same values at another tolerance.

        A cluster stays accepted only if its values are unchanged.
        """
        indices = pc.index_in(self.values, previous.values).to_numpy()
        self.is_excluded = previous.is_excluded[indices]
        old_labels = previous.labels[indices]
        old_clusters = old_labels[self.offsets[:-1]]
        is_unchanged = np.diff(self.offsets) == np.diff(previous.offsets)[old_clusters]
        is_unchanged[self.labels[old_labels != old_clusters[self.labels]]] = False
        self.is_accepted = previous.is_accepted[old_clusters] & is_unchanged
        self.is_excluded &= self.has_variants[self.labels]
        has_old_leader = indices[self.offsets[:-1]] == previous.offsets[old_clusters]
        is_edited = has_old_leader & np.isin(old_clusters, list(previous.edited_values))
        self.edited_values = {
            cluster: previous.edited_values[old_clusters[cluster]]
            for cluster in np.flatnonzero(is_edited).tolist()
        }


def suggest_column(table: pd.DataFrame, sample_size: int = 5000) -> Any:
    """Return the text column whose values most often repeat with a different case or spacing."""

    def score_column(label: Any) -> tuple[bool, int, float]:
        texts = to_text_array(table[label].head(sample_size)).drop_null()
        distinct = pc.unique(texts.filter(pc.match_substring_regex(texts, r"^[^\d@]*\pL[^\d@]*$")))
        keys = pc.replace_substring_regex(pc.utf8_lower(distinct), r"\PL+", "")
        is_repetitive = 1 < len(distinct) < len(texts) / 2
        return len(distinct) > len(pc.unique(keys)), is_repetitive, len(distinct)

    return max(table.columns[:100], key=score_column, default=None)
