"""Header classification for matching, profiling, survivorship and the widgets.

Matching confirms a header against the column's values, so `infer_header_roles` accepts ambiguous
terms anywhere in the header. Profiling reports values that contradict the header, so
`infer_header_type` accepts only the unambiguous subset of those terms, at the end of the header.
"""

import re
from collections.abc import Hashable
from functools import lru_cache

import pyarrow as pa

from workbench.standardize.text import normalize_words
from workbench.standardize.text_conversion import TEXT_TYPE

# A pattern must match whole words, or any run of ideographs or kana. A space in it is optional.
_UNAMBIGUOUS_TERMS = {
    "email": r"e mail(?:\saddr(?:ess)?)?|courriel|メール|邮箱",
    "phone": r"(?:(?:tele|cell)?phone|téléphone|tel|fax|mobile)(?:\s(?:no|num|number))?|"
    r"telefon(?:o|e|nummer)?|teléfono|телефон|电话|電話",
    "postcode": r"zip(?: code)?|post code|postal(?: code)?|plz|postleitzahl|郵便番号|邮编",
    "date": r"date|dob|birthdate|birthday|born|geburtsdatum|fecha|дата|日期",
    "website": r"web site|url|homepage|sitio web|сайт",
}
# In order of precedence. A role also matches its `_UNAMBIGUOUS_TERMS`.
_ROLE_TERMS = {
    "email": r"e mail\w*|correo|почта",
    "website": r"web|domain",
    "phone": r"\w*phone\w*|telef\w+|ph|mobil|cell|handy|movil|portable|手机|携帯",
    "postcode": r"zip\w*|postal\w*|cp|cep|cap|индекс",
    "amount": r"amount|total|sum|price|cost|count|qty|quantity|revenue|salary|balance|score|rate|"
    r"average|avg|percent|lat|latitude|lon|lng|longitude|sq ft|sqm|floor area|size|weight",
    "day": r"(?:birth |dob )?(?:day|dd|tag|jour|dia)(?: of birth)?$",
    "month": r"(?:birth |dob )?(?:month|mm|monat|mois|mes)(?: of birth)?$",
    "year": r"(?:birth |dob )?(?:year|yyyy|yy|yr|jahr|annee|ano)(?: of birth)?$|yob",
    "house_number": r"(?:house|street|building) (?:number|num|no|nr)|(?:haus|huis) n(?:r|ummer)|"
    r"^numero$",
    "unit": r"apt|apartment|suite|unit|flat",
    "identifier": r"id|uid|uuid|guid|ssn|ein|vat|npi|isbn|doi|sku|key|ref|number|num|no|nr|"
    r"\w+nummer",
    "place": r"city|town|suburb|village|county|state|province|region|country|locality|district|"
    r"borough|municipality|neighbou?rhood|birth place|place|ort|stadt|wohnort|geburtsort|land|"
    r"ville|commune|pays|ciudad|poblacion|localidad|municipio|provincia|pais|citta|cidade|"
    r"woonplaats|город|регион|城市|市区町村|都道府県",
    "address": r"address\w*|addr\w*|street|strasse|anschrift|adresse?|rue|direccion|calle|"
    r"straat\w*|domicilio|indirizzo|endereco|адрес|улица|住所|地址|所在地",
    "date": r"birth\w*|geb|geburts\w*|geboren|geboorte\w*|\w*datum|naissance|nacimiento|日$",
    "gender": r"gender|sex|geschlecht|sexe|sexo|пол|性别|性別",
    "related": r"owner|director|manager|agent|parent|mother|father|spouse|authors?|user name|"
    r"guardian|next of kin|mae|madre|mere|mutter|pai|padre|pere|vater|"
    r"notes?|comments?|description|remarks?",
    "suffix": r"^(?:name )?(?:suffix|sufx)(?: cd| code)?$",
    "person": r"full name|first (?:and )?(?:last|sur) name|nombre completo|nom complet|фио|"
    r"氏名|姓名",
    "middle_name": r"middle|midl|mid name|m name|mi|отчество",
    "given_name": r"first name|first$|given\w*|fore name|f name|vorname|prenom|имя|^名$",
    "surname": r"last name|last$|sur name|family name|l name|nachname|familienname|apellidos?|"
    r"cognome|sobrenome|фамилия|^姓$",
    "category": r"type|category|status|kind|class|source|industry|sector|salutation|use",
    "organization": r"company|organi[sz]ation|org|business|firm\w*|employer|vendor|supplier|"
    r"institution|affiliation|facility|site|building|property|school|empresa|razon social|"
    r"societe|entreprise|raison sociale|unternehmen|компания|организация|название|会社|公司",
    "name": r"name|nom|nombre|nome|naam|customer|client|contact|patient|member|名前|名称",
}
# In order of precedence. Matched at the end of the header.
_TYPE_TERMS = _UNAMBIGUOUS_TERMS | {
    "date": _UNAMBIGUOUS_TERMS["date"] + r"|date\sof\s\w+",
    "name": r"(?:first|last|given|middle|family|full|sur|fore) name|^name|"
    r"(?:city|town|state|province|region|country|continent)(?:\scode)?",
    "identifier": r"id|uuid|guid|key|identifier|no|nr|num|number|account|parcel|ssn|sku|ref",
}
CODE_TYPES = ("identifier", "phone", "postcode")
_OTHER_CODE_PATTERN = (
    r"\b(?:code|fips|geoid|npi|ein|tin|vat|isbn|issn|upc|ean|gtin|barcode|imei|iban|pin|cep)$"
    r"|^id\b|\b(?:zip|postcode)(?: plus| ext)$"
    r"|\b(?:customer|user|client|order|account|product|record|row|employee|patient)id$"
)
_MAX_HEADER_LENGTH = 200
_WORD_CHARACTER = "[a-zа-я0-9]"
_BIRTH_PATTERN = (
    r"\b(?:(?:date|year|month|day|place)?(?:of)?birth(?:date|day|year|month|place|dt|yr)?|"
    r"[dy] ?o ?b|born|geb(?:dat|datum|jahr)?|geburts\w*|geboren|geboorte\w*|"
    r"(?:date?|dt|data|fecha)?(?:naiss(?:ance)?|nacim(?:iento)?|nasc(?:ita|imento)?)|рожд\w*)\b|"
    r"出生|生年|生日"
)
# Header terms are priors for the identity test, which the data can overrule.
_SECOND_PARTY_TERMS = (
    r"doctor|physician|gp|nurse|surgeon|teacher|tutor|attorney|lawyer|employer|committee|candidate|"
    r"owner|manager|agent|broker|rep|representative|supervisor|officer|inspector|clerk|cashier|"
    r"approver|referrer|correspondent|parent|mother|father|spouse|husband|wife|guardian|kin|"
    r"(?:case|social|key)\s?worker|assignee|handler|coordinator|advis[eo]r|reviewer|salesperson|"
    r"sachbearbeiter|betreuer|conseiller|"
    r"emergency|\w+ed\sby|arzt|arbeitgeber|ansprechpartner|medecin|employeur|medico|empleador"
)
_SECOND_PARTY_NAME_TERMS = r"contact|kontakt|contacto|director"  # `contact_email` is the subject's.
_CREATOR_TERMS = r"authors?|artists?|composer|writer|creator|inventor|director|auteur|autor"
_TITLE_TERMS = r"title|titel|titre|titulo|titolo|song|track"
_PROVENANCE_PATTERN = (
    r"\b(?:(?:source|src|quelle|batch)(?: (?:system|file|list|name|id|no|number))?|file ?name|"
    r"(?:updated|modified|created|imported|loaded)(?: (?:at|on|date))?)$"
)
_EVENT_TERMS = (
    r"amount|amt|total|quantity|qty|paid|payment|invoice|order|trans|transaction|txn|receipt|"
    r"donation|contribution|gift|visit|filing|filed|report|purchase|sale|inspection|permit|"
    r"betrag|montant|importe|importo"
)
_PAYMENT_TERMS = (
    r"amount|amt|total|sum|value|paid|payment|spend|spent|cost|net|gross|gift|donation|"
    r"contribution|\w*betrag|summe|montant|importe|importo|valor|bedrag|сумма|金額|金额"
)
_KEY_PATTERN = r"(?i:(^|[\W_])(id|key))$|[a-z]I[Dd]$"
_RESULT_PATTERN = r"(?:earlier )?(?:cluster (?:id|size)|link score)(?: \d+)?"
_ROW_ID_HEADERS = ("id", "row", "index", "row id", "record id")
_END_DATE_PATTERN = r"\b(?:end|exp|term|valid|due|clos|until|thru|through|to\b)"
_CASE_SENSITIVE_PATTERN = r"(?i)(?<![a-z])(?:units?|uom|symbol|password|token|genotype)(?![a-z])"
_STATE_PATTERN = r"\b(?:state|st|province|provincia|region)\b"
_AREA_PATTERN = r"\b(?:county|country|land|pays|pais|district|neighbou?rhood)\b"

# Roles of the columns that are components of one name, address or date.
_COMPONENT_ROLES = {
    *("surname", "given_name", "middle_name", "suffix"),
    *("address", "house_number", "postcode", "place", "unit", "year", "month", "day"),
}
_NON_COMPONENT_ROLES = {"email", "website", "phone", "amount"}
_METADATA_PATTERN = r"\b(?:ip|mac|per|id|status|date|updated|verified|valid|(?<!street )type)\b"
_COMPONENT_TERMS = {
    "latitude": r"lat|latitude",
    "longitude": r"lon|lng|long|longitude",
    "day": r"day|dd",
    "month": r"month|mm",
    "year": r"year|yyyy",
}


def _build_alternation(*terms: str | None) -> str:
    """Return a regex group that matches any of `terms`, with spaces made optional."""
    return "(?:" + "|".join(filter(None, terms)).replace(" ", " ?") + ")"


_ROLE_PATTERNS = {
    role: f"(?<!{_WORD_CHARACTER}){_build_alternation(terms, _UNAMBIGUOUS_TERMS.get(role))}"
    f"(?!{_WORD_CHARACTER})"
    for role, terms in _ROLE_TERMS.items()
}
_TYPE_PATTERNS = {name: rf"\b{_build_alternation(terms)}$" for name, terms in _TYPE_TERMS.items()}


def normalize_header(header: Hashable) -> str:
    """Return `header` as normalized words: `ZipCode_2` becomes `zip code 2`."""
    return _normalize_header_text(str(header))


@lru_cache(maxsize=4096)
def _normalize_header_text(header: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", header)
    return normalize_words(pa.array([spaced], TEXT_TYPE))[0].as_py()


def split_header(header: str) -> list[str]:
    """Return the lower-case words of `header`, without digits."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header[-_MAX_HEADER_LENGTH:]).casefold()
    return re.findall(r"[^\W\d_]+", spaced)


def infer_header_roles(header: Hashable) -> list[str]:
    """Return the roles that `header` suggests, in order of precedence.

    The list may also contain the provisional roles "amount", "related" and "name".
    """
    words = normalize_header(header)
    return [role for role, pattern in _ROLE_PATTERNS.items() if re.search(pattern, words)]


def infer_header_type(header: str) -> str:
    """Return email, phone, postcode, date, website, name or identifier, or else "text".

    Only the last words of `header` count, so `email_opt_in` and `phone type` are "text".
    """
    words = " ".join(split_header(header))
    matches = (name for name, pattern in _TYPE_PATTERNS.items() if re.search(pattern, words))
    return next(matches, "text")


@lru_cache(maxsize=4096)
def infer_component_role(header: str) -> str | None:
    """Return the component of a name, address, date or coordinate pair that `header` names."""
    words, roles = normalize_header(header), infer_header_roles(header)
    if re.search(_METADATA_PATTERN, words):
        return None
    if _NON_COMPONENT_ROLES.isdisjoint(roles):
        if "street type" in words or "street suffix" in words:
            return "street_type"
        if role := next((role for role in roles if role in _COMPONENT_ROLES), None):
            return role
    matches = (
        name for name, term in _COMPONENT_TERMS.items() if re.search(rf"\b({term})\b", words)
    )
    return next(matches, None)


def is_code_header(header: str) -> bool:
    """Return whether `header` names identifiers, phone numbers or postcodes."""
    words = " ".join(split_header(header))
    return infer_header_type(header) in CODE_TYPES or bool(re.search(_OTHER_CODE_PATTERN, words))


def is_key_header(header: Hashable) -> bool:
    """Return whether the last word of `header` is `id` or `key`."""
    return bool(re.search(_KEY_PATTERN, str(header)))


def is_row_id_header(header: Hashable) -> bool:
    """Return whether `header` names an identifier of the row itself, such as `record_id`."""
    return normalize_header(header) in _ROW_ID_HEADERS


def is_result_header(header: Hashable) -> bool:
    """Return whether `header` is that of a column that an export adds, such as `cluster_id`."""
    return bool(re.fullmatch(_RESULT_PATTERN, normalize_header(header)))


def is_birth_header(header: Hashable) -> bool:
    """Return whether `header` refers to a birth."""
    return bool(re.search(_BIRTH_PATTERN, normalize_header(header)))


def _contains_term(header: Hashable, *terms: str | None) -> bool:
    return bool(re.search(rf"\b{_build_alternation(*terms)}\b", normalize_header(header)))


def is_second_party_header(header: Hashable, *, is_name: bool = True) -> bool:
    """Return whether `header` refers to a party other than the subject, such as an employer.

    Pass `is_name=False` for a column of contact details.
    """
    return _contains_term(
        header, _SECOND_PARTY_TERMS, _SECOND_PARTY_NAME_TERMS if is_name else None
    )


def is_subject_header(header: Hashable) -> bool:
    """Return whether `header` is a bare `name`, or names a customer, a patient or the like."""
    words = " ".join(split_header(str(header))).removeprefix("full ")
    return bool(re.fullmatch(rf"(?:{_ROLE_TERMS['name']})(?: name)?", words))


def is_creator_header(header: Hashable) -> bool:
    """Return whether `header` refers to the creator of a work, such as an author."""
    return _contains_term(header, _CREATOR_TERMS)


def is_title_header(header: Hashable) -> bool:
    """Return whether `header` refers to the title of a work."""
    return _contains_term(header, _TITLE_TERMS)


def is_provenance_header(header: Hashable) -> bool:
    """Return whether `header` names where or when a row was recorded."""
    return bool(re.search(_PROVENANCE_PATTERN, normalize_header(header)))


def is_event_header(header: Hashable) -> bool:
    """Return whether `header` refers to a transaction or to the provenance of a row."""
    return _contains_term(header, _EVENT_TERMS) or is_provenance_header(header)


def is_payment_header(header: Hashable) -> bool:
    """Return whether numbers under `header` are the amounts of transactions."""
    return _contains_term(header, _PAYMENT_TERMS)


def is_end_date_header(header: str) -> bool:
    """Return whether a date under `header` ends a period, such as `valid_until`."""
    return bool(re.search(_END_DATE_PATTERN, " ".join(split_header(header))))


def is_surname_header(header: str) -> bool:
    """Return whether `header` names a surname."""
    return infer_header_type(header) == "name" and bool(re.search("(?i)last|sur|family", header))


def is_case_sensitive_header(header: str) -> bool:
    """Return whether letter case is significant in the values under `header`, such as units."""
    return bool(re.search(_CASE_SENSITIVE_PATTERN, header))


def is_state_header(header: Hashable) -> bool:
    """Return whether `header` names a state, province or region."""
    return bool(re.search(_STATE_PATTERN, normalize_header(header)))


def is_area_header(header: Hashable) -> bool:
    """Return whether `header` names an area other than a city or state, such as a county."""
    return bool(re.search(_AREA_PATTERN, normalize_header(header)))
