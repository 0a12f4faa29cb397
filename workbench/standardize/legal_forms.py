"""Legal forms in organization names, from cleanco's term list."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.text import keep_alphanumeric
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.standardize.words import TokenLists, is_in_set

# No other common meaning, so legal forms at any index but the first.
_UNAMBIGUOUS_FORMS = frozenset(
    "inc incorporated corp corporation co company limited llc llp lp ltd plc pllc pty pvt gmbh mbh "
    "ohg sarl srl ltda bv nv ооо оао зао пао ао ип".split()
)
# These need no dots, and may precede another legal form, as in `AG & Co. KG`.
COMMON_FORMS = _UNAMBIGUOUS_FORMS | frozenset("ag kg ug ev sa sas sl spa ab oy aps kk".split())
_PREFIX_FORMS = "ooo oao zao pao jsc ojsc pjsc pt uab tov oy ооо оао зао пао ао ип тов".split()
_UNDOTTED_SHORT_FORMS = frozenset("as hf ou kb hb se pc cv".split())
_ORDINARY_WORDS = frozenset("private unlimited etat vat sal teo ent sep sem secs uk nl".split())
_COMPLEMENTS = "op operative edition editions".split()  # Co-op, Limited Editions
_TERMS_NOT_IN_CLEANCO = (
    "limited liability company, limited liability partnership, limited partnership, "
    "public limited company, private limited, private ltd, joint stock company, jsc, ojsc, pjsc, "
    "aktiengesellschaft, gesellschaft mit beschränkter haftung, ug haftungsbeschränkt, aktiebolag, "
    "sociedad anónima, sociedad limitada, société anonyme, società per azioni, s de rl de cv, "
    "spółka akcyjna, spółka z ograniczoną odpowiedzialnością, berhad, tbk, sab de cv, sapi de cv, "
    "ab publ, ltd şti"
).split(", ")


@cache
def _load_terms() -> tuple[frozenset[str], frozenset[str]]:
    """Return the legal forms without spaces or punctuation, and all suffixes of those strings."""
    from cleanco.termdata import terms_by_country, terms_by_type

    groups = [*terms_by_type.values(), *terms_by_country.values(), _TERMS_NOT_IN_CLEANCO]
    compact = keep_alphanumeric(pa.array([term for group in groups for term in group], TEXT_TYPE))
    terms = COMMON_FORMS.union(compact.tolist()) - _ORDINARY_WORDS
    return terms, frozenset(term[index:] for term in terms for index in range(len(term)))


def _find_form_starts(words: TokenLists, ends: np.ndarray, terms: frozenset[str]) -> np.ndarray:
    """Return where each text's longest term before word index `ends` starts, or else `ends`."""
    form_starts, cursors = ends.copy(), ends.copy()
    rows = np.flatnonzero(ends > words.offsets[:-1])
    empty = pa.scalar("", TEXT_TYPE)
    tails = pa.repeat(empty, len(rows))
    while len(rows):
        cursors[rows] -= 1
        preceding = words.tokens.values.take(words.tokens.codes[cursors[rows]])
        tails = pc.binary_join_element_wise(preceding, tails, empty)
        matched = rows[is_in_set(tails, terms)]
        form_starts[matched] = cursors[matched]
        extensible = is_in_set(tails, _load_terms()[1]) & (cursors[rows] > words.offsets[rows])
        rows, tails = rows[extensible], tails.filter(extensible)
    return form_starts


def _find_trailing_forms(words: TokenLists, ends: np.ndarray, is_dotted: np.ndarray) -> np.ndarray:
    """Mark the words of the legal forms that end at each text's word index `ends`."""
    terms = _load_terms()[0]
    undotted = COMMON_FORMS | _UNDOTTED_SHORT_FORMS | {term for term in terms if len(term) > 2}
    form_starts = _find_form_starts(words, ends, undotted)
    dotted_starts = _find_form_starts(words, np.where(is_dotted, ends, 0), terms)
    form_starts = np.where(is_dotted, dotted_starts, form_starts)
    chained = frozenset(term for term in terms if len(term) > 4) | COMMON_FORMS - {"spa"}
    for _ in range(2):  # Sp. z o.o. Sp.k., AG & Co. KGaA
        earlier = _find_form_starts(words, np.where(form_starts < ends, form_starts, 0), chained)
        form_starts = np.where(earlier > words.offsets[:-1], earlier, form_starts)
    form_starts = np.where(form_starts > words.offsets[:-1], form_starts, ends)
    indices, text_indices = np.arange(len(words.tokens.codes)), words.get_text_indices()
    return (indices >= form_starts[text_indices]) & (indices < ends[text_indices])


def find_legal_forms(
    words: TokenLists, head_lengths: np.ndarray, is_dotted: np.ndarray
) -> np.ndarray:
    """Mark the words of legal forms, which end a text or its first `head_lengths` words.

    A rare two-letter form could be initials, so it counts only in the texts that `is_dotted` marks.
    """
    is_compound = np.roll(words.is_in(_COMPLEMENTS), -1) & (words.get_positions()[1] > 0)
    is_form = words.is_in(_UNAMBIGUOUS_FORMS) & ~is_compound
    is_form |= _find_trailing_forms(words, words.offsets[1:], is_dotted)
    if head_lengths.any():
        is_form |= _find_trailing_forms(words, words.offsets[:-1] + head_lengths, is_dotted)
    is_first = words.get_positions()[0] == 0
    return np.where(is_first, words.is_in(_PREFIX_FORMS), is_form)
