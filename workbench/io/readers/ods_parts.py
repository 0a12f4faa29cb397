"""The ODS detail that calamine does not expose: integers displayed with leading zeros."""

import re

# A cell stores its value in attributes, and its displayed text in a paragraph.
_PADDED_CELL = re.compile(
    rb'office:value-type="float" office:value="(\d+)"'
    rb"([^<>]*>\s*<text:p>([^<\d.,]*0[^<.,]*)</text:p>)"
)


def convert_padded_numbers(content: bytes) -> bytes:
    """Return `content.xml` with each integer that is displayed zero-padded as a text cell."""

    def convert_cell(match: re.Match[bytes]) -> bytes:
        value, remainder, displayed = match.groups()
        digits = re.sub(rb"\D", b"", displayed)
        if len(digits) == len(value) or digits != value.zfill(len(digits)):
            return match[0]
        # The ZIP+4 format displays the five-digit ZIP code 02134 as 00000-2134.
        if re.fullmatch(rb"0000\d-\d{4}", displayed):
            remainder = remainder.replace(displayed, value.zfill(5))
        return b'office:value-type="string"' + remainder

    return _PADDED_CELL.sub(convert_cell, content)
