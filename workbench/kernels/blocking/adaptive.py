"""Adaptive neighbourhoods: all pairs of a small bucket, and a large one split by further keys."""

from typing import NamedTuple

import numpy as np

from workbench.kernels.jit import jit_inline, jit_internal, jit_no_allocation
from workbench.kernels.pairs import pack_pair, unpack_high, unpack_low
from workbench.kernels.prefetch import prefetch_element

MAX_SPLIT_DEPTH = 3
NEIGHBOURS = 3
CHAIN_TOLERANCE = 2
# A sub-bucket is split again only if it holds less than this percentage of its parent.
MAX_SPLIT_PERCENT = 70


class BlockingPlan(NamedTuple):
    """How to turn the buckets of one key into pairs."""

    keys: np.ndarray  # uint32 (rows, keys); 0 is missing
    sides: np.ndarray  # uint8 (rows): a pair needs one LEFT_SIDE and one RIGHT_SIDE bit
    max_bucket_size: int  # A bucket of so many rows, times its depth, is small.
    first_split_key: int  # The first key that may split a large bucket.
    pair_neighbors: bool  # Also pair each row of a large bucket with its next few rows.
    tolerance: int  # A pair may differ in so many keys for each that it shares; 0 for any number.


LEFT_SIDE, RIGHT_SIDE = 1, 2


@jit_inline
def _is_within_tolerance(keys: np.ndarray, a: int, b: int, tolerance: int) -> bool:
    balance = 0
    for key in range(np.uint64(keys.shape[1])):
        left_value, right_value = keys[np.uint32(a), key], keys[np.uint32(b), key]
        balance += ((left_value != 0) & (right_value != 0)) * (
            (left_value == right_value) * (tolerance + 1) - 1
        )
    return balance >= 0


@jit_internal
def _emit_pairs(
    plan: BlockingPlan, rows: np.ndarray, window_size: int, out: np.ndarray, count: int
) -> int:
    """Pair each row with the next `window_size`. Past the end of `out`, only count."""
    tolerance = plan.tolerance if window_size >= len(rows) else CHAIN_TOLERANCE
    for i in range(len(rows) - 1):
        a, side = np.int64(rows[i]), plan.sides[rows[i]]
        opposite_sides = (side & LEFT_SIDE) << 1 | side >> 1
        for j in range(i + 1, min(len(rows), i + 1 + window_size)):
            b = np.int64(rows[j])
            if plan.sides[b] & opposite_sides and (
                not tolerance or _is_within_tolerance(plan.keys, a, b, tolerance)
            ):
                if count < len(out):
                    out[count] = pack_pair(a, b)
                count += 1
    return count


@jit_internal
def _group_by_key(
    keys: np.ndarray, key: int, rows: np.ndarray, table: np.ndarray, links: np.ndarray
) -> int:
    """Chain the rows that share `key`, and count the chains of two or more.

    `links[i, 0]` is the next row of a chain, and `links[c, 1]` the start of chain `c`.
    """
    mask = 7
    while mask < 2 * len(rows):
        mask = mask << 1 | 1
    for slot in range(mask + 1):
        table[slot, 0] = 0
    chains = 0
    for i in range(len(rows)):
        value, links[i, 0] = keys[rows[i], key], -1
        if value == 0:
            continue
        slot = np.int64(value) & mask
        while table[slot, 0] != 0 and table[slot, 0] != value:
            slot = slot + 1 & mask
        if table[slot, 0] == 0:
            table[slot, 0], table[slot, 1] = value, 2 * i + 1  # The low bit: so far alone.
        else:
            last = np.int64(table[slot, 1])
            if last & 1:
                links[chains, 1] = last >> 1
                chains += 1
            links[last >> 1, 0], table[slot, 1] = i, 2 * i
    return chains


@jit_no_allocation
def write_bucket_pairs(
    plan: BlockingPlan,
    entries: np.ndarray,
    members: np.ndarray,
    table: np.ndarray,
    links: np.ndarray,
    state: np.ndarray,
    out: np.ndarray,
) -> int:
    """Write the packed pairs of sorted `entries` (key << 32 | row); count them even if too many.

    For a largest bucket of n rows, `members` is (d + 1, n), `table` (4 n + 8, 2), `links` (d, n, 2)
    and `state` (d, 3), with d = MAX_SPLIT_DEPTH. `state` holds size, key and remaining chains.
    """
    count, position = np.int64(0), 0
    while position < len(entries):
        bucket, size, side_mask = unpack_high(entries[position]), 0, 0
        while position < len(entries) and unpack_high(entries[position]) == bucket:
            members[0, size] = unpack_low(entries[position])
            position, size = position + 1, size + 1
        if size == 1:
            continue
        for i in range(size):
            side_mask |= plan.sides[members[0, i]]
            prefetch_element(plan.keys, np.int64(members[0, i]) * plan.keys.shape[1])
        if side_mask != LEFT_SIDE | RIGHT_SIDE:
            continue
        if size <= plan.max_bucket_size or plan.pair_neighbors:
            window_size = np.int64(size if size <= plan.max_bucket_size else NEIGHBOURS)
            count = _emit_pairs(plan, members[0, :size], window_size, out, count)
        depth = 0 if size > plan.max_bucket_size else -1
        state[0, 0], state[0, 1], state[0, 2] = size, plan.first_split_key - 1, 0
        while depth >= 0:
            size, key = state[depth, 0], state[depth, 1]
            if state[depth, 2] == 0:
                state[depth, 1] = key = key + 1
                if key < plan.keys.shape[1]:
                    rows = members[depth, :size]
                    state[depth, 2] = _group_by_key(plan.keys, key, rows, table, links[depth])
                else:
                    depth -= 1
                continue
            state[depth, 2] -= 1
            i, child_size = links[depth, state[depth, 2], 1], np.int64(0)
            while i >= 0:
                members[depth + 1, child_size] = members[depth, i]
                i, child_size = links[depth, i, 0], child_size + 1
            if child_size <= plan.max_bucket_size * (depth + 2):
                count = _emit_pairs(plan, members[depth + 1, :child_size], child_size, out, count)
            elif depth + 1 < MAX_SPLIT_DEPTH and child_size * 100 < size * MAX_SPLIT_PERCENT:
                depth += 1
                state[depth, 0], state[depth, 1], state[depth, 2] = child_size, key, 0
    return count
