"""Titles, credentials and generational suffixes of personal names."""

import numpy as np
import pyarrow as pa

from workbench.standardize.text import normalize_words, replace_matches
from workbench.standardize.words import TokenLists, split_tokens
from workbench.utils.arrays import compute_offsets

# Not in use as given names, so removed at any index before the surname.
TITLES = frozenset(
    "mr mrs ms miss mx mister missus madam madame dr drs doctor prof professor sir dame "
    "honorable honourable rt rev revd reverend fr msgr monsignor rabbi capt cpt lt lieut "
    "lieutenant ltcol col colonel maj sgt ssgt msgt cpl corporal pvt pfc cmdr cdr commander adm "
    "admiral brig brigadier senator congressman congresswoman governor gov atty attorney insp "
    "inspector detective supt superintendent shri smt herr herrn frau doktor dipl mme mlle "
    "monsieur mademoiselle docteur professeur sra srta senora senorita dra doctora profesor "
    "profesora profa doutor doutora senhor senhora dott ssa dottssa dottor dottore dottoressa "
    "signor signora avv dhr mevr mevrouw meneer mgr phd md dds esq esquire cpa rn".split()
)
_NEVER_A_SURNAME = r"^(?:[^aeiou]+|.{1,3}|miss|prof|capt|atty|esquire)$"
# Also surnames, so removed only before a given name and a surname.
_SURNAME_TITLES = frozenset(
    "lord lady judge justice hon father mother sister brother pastor bishop archbishop cardinal "
    "canon chaplain priest elder imam sheikh shaikh swami captain general gen sergeant private "
    "officer constable sheriff deputy chief mayor president chancellor ambassador councillor "
    "councilor cllr sen rep nurse coach master principal provost count countess baroness duchess "
    "viscount sr senor signore sig padre pere ing lic mag med ir arq engr adv the right very "
    "most".split()
)
# Also given names, so an initial after one of them is a middle initial.
_GIVEN_NAME_TITLES = frozenset("major deacon baron marshal".split())
SUFFIXES = {
    spelling: suffix
    for suffix, spellings in {
        "jr": "jr jnr junior",
        "sr": "sr snr senior",
        "i": "1st",
        "ii": "ii 2nd 2d second",
        "iii": "iii 3rd 3d third",
        "iv": "iv 4th fourth",
        "v": "5th fifth",
    }.items()
    for spelling in spellings.split()
}
_SUFFIX_WORDS = frozenset("junior senior second third fourth fifth".split())  # Also names.
_SUFFIX_COLUMN_SPELLINGS = SUFFIXES | dict(zip("12345", "i ii iii iv v".split(), strict=True))
_CREDENTIALS = (
    "md phd dphil dds dmd dvm dpm dpt dnp edd psyd pharmd jd llb llm esq cpa cfa cfp mba mph msc "
    "bsc msw mfa mbbs rn lpn np fnp aprn crna cnm bsn msn lcsw lmft lpc rph pmp facs facp facc "
    "faap facog frcs frcp mrcp obe mbe cbe qc kc usn usmc usaf"
).split()
# Also names, so credentials only with dots, in upper case or after a comma.
_NAME_CREDENTIALS = "do ma pa pac ba bs ms od dc pe pt rd mp ret".split()


def _build_dotted_pattern(terms: list[str], dot: str) -> str:
    return "(?i:" + "|".join(dot.join(term) for term in terms) + r")\.?"


_SUFFIX = rf"(?i:(?:the\s+)?(?:{'|'.join(SUFFIXES)}))\.?"
_CREDENTIAL = _build_dotted_pattern(_CREDENTIALS, r"(?:\. ?)?")
_ANY_CREDENTIAL = _build_dotted_pattern(_CREDENTIALS + _NAME_CREDENTIALS, r"(?:\. ?)?")
_DOTTED_CREDENTIAL = _build_dotted_pattern(_NAME_CREDENTIALS, r"\. ?")
_FURTHER_CREDENTIALS = rf"(?:[\s,/]+(?:{_ANY_CREDENTIAL}|[A-Z][A-Z.]{{2,6}}))*?"
_TAIL = rf"{_FURTHER_CREDENTIALS}\)?([\s,]+{_SUFFIX})?[\s,]*$"
_WORD = r"[^\s,]*[^\s,.]{2}\.?"


def remove_credentials(values: pa.Array, *, is_full_name: bool) -> pa.Array:
    """Remove trailing credentials. In a full name they follow 2 words: `Lane, M.D.` is initials."""
    start = r"^(\s*[^\s,]+[\s,]+(?:.*?[\s,])??" if is_full_name else r"^((?:.*?[\s,])??"
    marked = rf"(?:[\s,]+\(?(?:{_CREDENTIAL}|{_DOTTED_CREDENTIAL})|\s*,\s*{_ANY_CREDENTIAL}){_TAIL}"
    values = replace_matches(values, rf"{start}{_WORD}){marked}", r"\1\2", prefilter=marked)
    upper_case = rf"\s+(?:{'|'.join(_NAME_CREDENTIALS).upper()})\s*$"
    return replace_matches(values, rf"{start}\S*\p{{Ll}}\.?){upper_case}", r"\1", upper_case)


def remove_suffix_commas(values: pa.Array) -> pa.Array:
    """Remove a comma that introduces a suffix. `Lane, Junior` has a given name and is unchanged."""
    abbreviation = rf"(?i:{'|'.join(sorted(SUFFIXES.keys() - _SUFFIX_WORDS))})\.?"
    values = replace_matches(values, rf",\s*({abbreviation}\s*$|{_SUFFIX}\s*,)", r" \1")
    values = replace_matches(values, rf",\s*({abbreviation})\s+([^\s,])", r" \1, \2")
    ending = rf",\s*((?:{_SUFFIX}|V)\s*)$"
    return replace_matches(values, rf"(\S\s+[^\s,]+)\s*{ending}", r"\1 \2", ending)


def split_affixes(values: pa.Array, part: str = "full") -> tuple[TokenLists, pa.Array]:
    """Return the words without titles and suffixes, and the suffix.

    `part` is "full" for a name in given-first order, "given" or "surname".
    """
    name_length = 2 if part == "full" else 1
    words = split_tokens(normalize_words(values))
    may_be_surname = (
        (words.get_positions()[1] == 0) & ~words.match_pattern(_NEVER_A_SURNAME) & (part != "given")
    )
    words = words.drop_tokens(words.is_in(TITLES) & ~may_be_surname)
    before, after = words.get_positions()
    is_initial = words.match_pattern(r"^[a-z]$")
    follows_initial = np.roll(is_initial, 1) & (after == 0)
    may_be_name = (before + after < name_length) | follows_initial
    is_suffix = words.is_in(SUFFIXES) & (before > 0) & ~(words.is_in(_SUFFIX_WORDS) & may_be_name)
    if part == "full":
        is_suffix |= words.is_in(["v"]) & (before >= 2) & (after == 0) & ~follows_initial
    suffix = words.filter_tokens(is_suffix).replace_tokens(SUFFIXES).join_tokens()
    is_article = words.is_in(["the"]) & np.roll(is_suffix, -1) & (before > 0)
    words = words.filter_tokens(~is_suffix & ~is_article)
    if part != "surname":
        words = words.filter_tokens(~_find_leading_titles(words, name_length))
    return words, suffix


def _find_leading_titles(words: TokenLists, name_length: int) -> np.ndarray:
    """Mark the leading run of ambiguous titles that at least `name_length` words follow."""
    precedes_initial = np.roll(words.match_pattern(r"^[a-z]$"), -1)
    is_title = words.is_in(_SURNAME_TITLES) | words.is_in(_GIVEN_NAME_TITLES) & ~precedes_initial
    is_title &= words.get_positions()[1] >= name_length
    name_counts = compute_offsets(~is_title)
    return name_counts[1:] == name_counts[words.offsets[words.get_text_indices()]]


def has_affix(values: pa.Array) -> np.ndarray:
    """Return which full names have a title, a credential or a generational suffix."""
    names, _ = split_affixes(remove_credentials(values, is_full_name=True))
    words = split_tokens(normalize_words(values))
    return np.diff(names.offsets) < np.diff(words.filter_tokens(~words.is_in(["the"])).offsets)


def standardize_suffixes(values: pa.Array) -> pa.Array:
    """Standardize a suffix column. A credential identifies no generation and is removed."""
    words = split_tokens(normalize_words(replace_matches(values, r"\.0$|\.", "")))
    ignored = words.is_in([*TITLES, *_CREDENTIALS, *_NAME_CREDENTIALS, "the"])
    return words.filter_tokens(~ignored).replace_tokens(_SUFFIX_COLUMN_SPELLINGS).join_tokens()
