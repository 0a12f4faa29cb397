"""Tokenization of organization names and other phrases."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.legal_forms import find_legal_forms
from workbench.standardize.text import normalize_words, replace_matches
from workbench.standardize.words import TokenLists, split_tokens

_STOP_WORDS = frozenset("the of and for at in de del la le du des et und der di y".split())
STANDARD_FORMS = {
    variant: word
    for word, variants in {
        "associates": "assoc assocs",
        "association": "assn",
        "brothers": "bros",
        "center": "centre ctr cntr",
        "department": "dept",
        "fort": "ft",
        "group": "grp",
        "holding": "holdings hldgs",
        "international": "intl",
        "laboratory": "lab labs laboratories",
        "management": "mgmt",
        "manufacturing": "mfg",
        "mount": "mt",
        "national": "natl",
        "service": "services svc svcs",
        "st": "saint",
        "technology": "technologies",
        "university": "univ",
    }.items()
    for variant in variants.split()
}
# Text after the name, as in `Brindle SA (Paris)` or `Brindle S.A. Paris`.
_QUALIFIER = r"(\pL\pL\.?)\s*(?:[/(,]| - ).*|(\s\pL(?:/\pL|(?:\.\pL)+\.))[\s/].*"
_UNSPACED_LEGAL_FORMS = (
    r"株式会社|有限会社|合同会社|[(（][株有][)）]|㈱|(?:股份)?有限(?:责任)?公司|주식회사"
)


def _split_phrases(values: pa.Array) -> TokenLists:
    values = normalize_words(values)
    if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        values = pc.replace_substring_regex(values, r"\p{Han}", r" \0 ")  # Each is a word.
    return split_tokens(values)


def _standardize_words(words: TokenLists) -> TokenLists:
    words = words.replace_tokens(STANDARD_FORMS)
    return words.drop_tokens(words.is_in(_STOP_WORDS))


def tokenize_phrases(values: pa.Array) -> TokenLists:
    """Return folded, standardized tokens without stop words such as `the` and `of`."""
    return _standardize_words(_split_phrases(values))


def _join_initials(values: pa.Array) -> pa.Array:
    """Remove the dot after a single letter of any script. RE2's word boundary is ASCII only."""
    has_initial = pc.match_substring_regex(values, r"(?:^|[^\pL\pM\pN])\pL\pM*\.")
    spaced = pc.replace_substring_regex(
        values.filter(has_initial), r"((?:[\pL\pN]\pM*){2})\.", r"\1 "
    )
    joined = pc.replace_substring_regex(spaced, r"(\pL\pM*)\.", r"\1")
    return pc.replace_with_mask(values, has_initial, joined)


def tokenize_organizations(values: pa.Array) -> TokenLists:
    """Tokenize as `tokenize_phrases`, also without legal forms. `I.B.M.` is one token."""
    is_dotted = pc.match_substring_regex(values, r"\pL(?:\.|[./] ?\pL)\s*$").to_numpy(False)
    stripped = replace_matches(values, _UNSPACED_LEGAL_FORMS, "")
    values = pc.if_else(pc.match_substring_regex(stripped, r"[\pL\pN]"), stripped, values)
    words = _split_phrases(_join_initials(values))
    has_qualifier = pc.match_substring_regex(values, _QUALIFIER).to_numpy(False)
    names_before_qualifier = pc.replace_substring_regex(
        values.filter(has_qualifier), _QUALIFIER, r"\1\2"
    )
    head_lengths = np.zeros(len(values), np.int64)
    head_lengths[has_qualifier] = np.diff(
        _split_phrases(_join_initials(names_before_qualifier)).offsets
    )
    is_form = find_legal_forms(words, head_lengths, is_dotted)
    has_name = np.diff(words.filter_tokens(~is_form & ~words.is_in(_STOP_WORDS)).offsets) > 0
    return _standardize_words(words.filter_tokens(~(is_form & has_name[words.get_text_indices()])))
