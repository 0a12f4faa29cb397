"""Word-level and character-level text diffs.

Words are aligned first. Characters are compared only within similar words, since matches between
unrelated words are coincidental.
"""

import re
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any

from rapidfuzz.distance import OSA, Levenshtein

WORD_PATTERN = re.compile(r"(\w+|^(?=\W))(\W*)")
MAX_EDIT_FRACTION = 0.4

DiffSegment = tuple[str, bool]  # The text, and whether it differs. Empty text marks a deletion.


def compute_text_diff(text: str, other: str) -> list[list[Any]]:
    """Return `text` as a list of [segment, whether it differs from `other`]."""
    tokens, other_tokens = WORD_PATTERN.findall(text), WORD_PATTERN.findall(other)
    parts: list[DiffSegment] = []
    for is_equal, (start, stop), (other_start, other_stop) in _align_words(tokens, other_tokens):
        words, other_words = (
            list(map("".join, tokens[start:stop])),
            list(map("".join, other_tokens[other_start:other_stop])),
        )
        if is_equal or len(words) == len(other_words):
            for word, other_word in zip(words, other_words, strict=True):
                parts += _diff_characters(word, other_word, is_aligned=is_equal)
        else:
            parts += _diff_characters("".join(words), "".join(other_words))
    runs = groupby((part for part in parts if part[0] or part[1]), key=lambda part: part[1])
    return [["".join(part[0] for part in run), differs] for differs, run in runs]


def _align_words(tokens: list[Any], other_tokens: list[Any]) -> list[tuple[bool, Any, Any]]:
    left, right = ([word.lower() for word, _ in sequence] for sequence in (tokens, other_tokens))
    opcodes = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()
    return [(tag == "equal", (a, b), (c, d)) for tag, a, b, c, d in opcodes]


def _diff_characters(text: str, other: str, is_aligned: bool = False) -> list[DiffSegment]:
    stripped, trailing_space = text.rstrip(), (text[len(text.rstrip()) :], False)
    tokens, other_tokens = (
        [c.lower() for c in sequence] for sequence in (stripped, other.rstrip())
    )
    shorter, longer = sorted([tokens, other_tokens], key=len)
    edit_count = OSA.distance(tokens, other_tokens)
    if longer[: len(shorter)] == shorter:
        return [
            (stripped[: len(shorter)], False),
            (stripped[len(shorter) :], edit_count > 0),
            trailing_space,
        ]
    if not is_aligned and edit_count > MAX_EDIT_FRACTION * len(longer):
        return [(stripped, True), trailing_space]
    opcodes = Levenshtein.opcodes(tokens, other_tokens)
    return [
        *(
            (stripped[opcode.src_start : opcode.src_end], opcode.tag != "equal")
            for opcode in opcodes
        ),
        trailing_space,
    ]
