"""The features of tokens, and character bigrams for scripts that have no spaces."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.comparison import record_arrays as r
from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.standardize.words import TokenLists, is_in_set, split_tokens
from workbench.utils.arrays import compute_offsets

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_NUMERIC_PATTERN = r"\d|^(?:i{1,3}|iv|vi{0,3}|ix)$"
# Letters followed by digits, or a long number with a letter code. `16gb` and `2nd` are not.
_MODEL_NUMBER_PATTERN = r"[a-z]\d{3}|[a-z]{2}\d\d|[a-z]\d+[a-z]+\d|\d{5}[a-z]"

# Words that name a type of organization or site. They are marked only while their counts are
# too low for the inverse document frequency to discount them.
MAX_GENERIC_WORD_COUNT, MAX_GENERIC_WORD_FRACTION = 10, 0.015
_GENERIC_WORDS = frozenset(
    """academy accounting advisors agency apartments associates association authority auto bakery
    bank bar board borough builders building cafe capital care catering cathedral center charity
    church city cleaning clinic club college commission committee community construction
    consultants consulting contractors council county dental department design development district
    east education electric electrical elementary energy engineering enterprises estate estates
    farm federal finance financial food foods foundation fund gallery garage general global grill
    group health healthcare high holding home homes hospital hotel house housing industries inn
    institute insurance international investment investments laboratory law library logistics
    management manufacturing market marketing media medical ministry motors museum national north
    nursery office park partners partnership pharmacy plumbing primary products properties property
    public real realty regional research restaurant roofing school secondary service shop society
    solutions south state station store studio supplies supply systems technology town trading
    transport trust union university west works
    apotheke bau gemeinde hochschule immobilien institut klinik krankenhaus praxis schule stadt
    stiftung universitat verein banque commune ecole hopital lycee mairie pharmacie societe
    universite asociacion ayuntamiento banco centro clinica colegio escuela farmacia fundacion
    grupo instituto restaurante servicios universidad associacao comercio escola prefeitura
    servicos universidade associazione banca comune istituto ospedale scuola universita gemeente
    stichting universiteit vereniging""".split()
)


def _match(values: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)


def compute_token_features(
    vocabulary: pa.Array, comparison_type: str, counts: np.ndarray, total_count: int
) -> np.ndarray:
    """Return the features of `vocabulary`, whose tokens are in `counts` of `total_count` texts."""
    features = np.zeros((len(vocabulary), r.FEATURE_COUNT), np.int32)
    features[:, r.FEATURE_IS_NUMERIC] = _match(vocabulary, _NUMERIC_PATTERN)
    features[:, r.FEATURE_IS_MODEL_NUMBER] = _match(vocabulary, _MODEL_NUMBER_PATTERN)
    features[:, r.FEATURE_IS_NGRAM] = _match(vocabulary, f"^[{UNSPACED_SCRIPTS}]")
    if comparison_type == "name":
        is_rare = counts <= max(MAX_GENERIC_WORD_COUNT, MAX_GENERIC_WORD_FRACTION * total_count)
        features[:, r.FEATURE_IS_GENERIC] = is_rare & is_in_set(vocabulary, _GENERIC_WORDS)
    return features


def split_unspaced_scripts(text: pa.Array) -> tuple[pa.Array, TokenLists] | None:
    """Return `text` without spaces in unspaced scripts and its tokens, or None if it has none.

    A run in such a script yields its character bigrams. Each ideograph is a token too, as is a
    run of one character. Words in other scripts are unchanged.
    """
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return None
    character = f"[{UNSPACED_SCRIPTS}]"
    if not _match(text, character).any():
        return None
    offsets, units = split_tokens(pc.replace_substring_regex(text, character, r" \0 "))
    is_unspaced = _match(units.values, f"^{character}")[units.codes]
    starts_bigram = is_unspaced & np.roll(is_unspaced, -1)
    starts_bigram[offsets[1:] - 1] = False
    is_token = _match(units.values, r"^\p{Han}")[units.codes]
    is_token |= ~starts_bigram & ~np.roll(starts_bigram, 1)
    unit_texts, empty = units.decode_rows(), pa.scalar("", TEXT_TYPE)
    next_texts = units.values.take(np.roll(units.codes, -1))
    bigrams = pc.binary_join_element_wise(unit_texts, next_texts, empty)
    # Each unit yields itself, the bigram that it starts, or both.
    unit_indices, is_bigram = np.nonzero(np.column_stack([is_token, starts_bigram]))
    tokens: EncodedColumn = dictionary_encode(
        pa.concat_arrays([unit_texts, bigrams]).take(unit_indices + is_bigram * len(unit_texts))
    )
    token_offsets = compute_offsets(is_token.astype(np.int64) + starts_bigram)[offsets]
    separators = pc.if_else(starts_bigram, empty, pa.scalar(" ", TEXT_TYPE))
    separated = pc.binary_join_element_wise(unit_texts, separators, empty)
    joined = pc.binary_join(pa.LargeListArray.from_arrays(offsets, separated), empty)
    return pc.ascii_rtrim(joined, " "), TokenLists(token_offsets, tokens)
