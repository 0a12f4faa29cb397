"""Regular expressions on Arrow's RE2, whose running time is linear in the text."""

import re
from itertools import count

import pyarrow as pa
import pyarrow.compute as pc

from workbench.rules.values import MAX_TEXT_BYTES, check_text_size, count_text_bytes
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.errors import WorkbenchError

MAX_PATTERN_LENGTH = 20_000

_TOKEN = re.compile(
    r"(?P<back_reference>\\[1-9k]|\(\?P=)|(?P<look_around>\(\?<?[=!])|(?P<byte>\\C)"
    r"|(?P<group>\((?!\?)|\(\?P?<\w+>)"
    r"|\\Q.*?(?:\\E|\Z)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*+\]?",
    re.DOTALL,
)
_UNSUPPORTED_FEATURES = {
    "back_reference": "back-references",
    "look_around": "look-around",
    "byte": "bytes",
}


class RegexPattern:
    """A validated regular expression."""

    def __init__(self, source: str, ignore_case: bool) -> None:
        if len(source) > MAX_PATTERN_LENGTH:
            raise WorkbenchError(f"a pattern may have at most {MAX_PATTERN_LENGTH:,} characters.")
        tokens = list(_TOKEN.finditer(source))
        for token in tokens:
            if token.lastgroup in _UNSUPPORTED_FEATURES:
                raise WorkbenchError(
                    f"patterns cannot use {_UNSUPPORTED_FEATURES[token.lastgroup]} ({token[0]}). "
                    "Join several REGEXFIND calls with AND, OR and NOT instead."
                )
        self.source = "(?i)" * ignore_case + source
        self.group_count = sum(token.lastgroup == "group" for token in tokens)
        try:
            self.has_match(pa.array([""], TEXT_TYPE))
        except pa.ArrowInvalid as error:
            raise WorkbenchError(f"the pattern is not valid. {error}.") from None

    def has_match(self, texts: pa.Array) -> pa.Array:
        """Return whether the pattern matches anywhere in each text."""
        return pc.match_substring_regex(texts, self.source)

    def extract_group(self, texts: pa.Array, group_index: int) -> pa.Array:
        """Return group `group_index` of the first match, or ''. Group 0 is the whole match."""
        self._check_group(group_index)
        group_numbers = count(1)

        # Arrow's extract_regex requires every capturing group to be named.
        def name_group(token: re.Match[str]) -> str:
            if token.lastgroup == "group":
                return "(?P<selected>" if next(group_numbers) == group_index else "(?:"
            return token[0] + r"\E" * (token[0].startswith(r"\Q") and not token[0].endswith(r"\E"))

        source = _TOKEN.sub(name_group, self.source)
        extracted = pc.extract_regex(texts, source if group_index else f"(?P<selected>{source})")
        return pc.struct_field(extracted, "selected").fill_null("")

    def replace(self, texts: pa.Array, replacement: str) -> pa.Array:
        """Replace every match. `$1` or `${1}` is group 1, and `$$` a dollar sign."""
        references = []

        def translate_reference(token: re.Match[str]) -> str:
            if digit := token[1] or token[2]:
                self._check_group(int(digit))
                references.append(digit)
                return "\\" + digit
            return "$" if token[0] == "$$" else r"\\"

        rewrite = re.sub(r"\$([0-9])|\$\{([0-9])\}|\$\$|\\", translate_reference, replacement)
        size, rewrite_size = count_text_bytes(texts, len(texts)), len(rewrite.encode())
        match_count = size + len(texts)
        # Count the matches exactly only if their upper bound approaches the limit.
        if match_count * rewrite_size > MAX_TEXT_BYTES // 2:
            marked = pc.replace_substring_regex(texts, self.source, r"\0.")
            match_count = count_text_bytes(marked, len(texts)) - size
        check_text_size(size * (len(references) + 1) + match_count * rewrite_size)
        return pc.replace_substring_regex(texts, self.source, rewrite)

    def _check_group(self, number: int) -> None:
        if not 0 <= number <= self.group_count:
            raise WorkbenchError(f"there is no group {number}; the pattern has {self.group_count}.")
