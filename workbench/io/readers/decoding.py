"""Encoding detection and decoding of text files."""

from io import BytesIO
from itertools import islice

import chardet

from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError

_ENCODING_REMEDY = Remedy("If it is text, name its encoding", "encoding")
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp874", "cp932", "cp949", "cp950", "gb18030"),
)
# The most common code page wins a near tie, as for French with `m²` and `€`. chardet scores
# Turkish names low, and cp1254 differs from cp1252 almost only in place of Icelandic letters.
_PRIORS: dict[str | None, float] = {"cp1252": 1.5, "cp1254": 2.2}
_SAMPLE_LINE_COUNT = 5_000
_NULL_CHECK_LENGTH = 200


def decode_text(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text without its byte order mark, and the encoding that decoded it."""
    if encoding is None:
        sample = _sample_non_ascii_lines(data).removesuffix(b"\x1a")
        candidates = chardet.detect_all(
            sample,
            ignore_threshold=True,
            include_encodings=_ENCODINGS,
            max_bytes=len(sample) or 1,
            compat_names=False,
            no_match_encoding=None,
        )
        best = max(candidates, key=lambda c: c["confidence"] * _PRIORS.get(c["encoding"], 1))
        encoding = best["encoding"]
        if encoding is None:
            raise WorkbenchError(
                "it is not UTF-8, UTF-16 or a Windows code page.",
                code="invalid_encoding",
                remedy=_ENCODING_REMEDY,
            )
        encoding = encoding.removesuffix("-sig")
    try:
        text = data.decode(encoding)
    except LookupError:
        raise WorkbenchError(
            f"{encoding!r} is not an encoding.", code="invalid_encoding", remedy=_ENCODING_REMEDY
        ) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise WorkbenchError(
            f"line {line} is not {encoding} text.", code="invalid_encoding", remedy=_ENCODING_REMEDY
        ) from None
    if text.count("\0", 0, _NULL_CHECK_LENGTH) > 1:
        raise WorkbenchError(
            "it holds zero bytes, so it is not a text table, or it is UTF-16 without a byte order "
            "mark.",
            code="null_bytes",
            remedy=Remedy("If it is UTF-16, read it", "encoding", "utf-16-le"),
        )
    return text.removeprefix("\ufeff").removesuffix("\x1a"), encoding


def _sample_non_ascii_lines(data: bytes) -> bytes:
    """Return the first non-ASCII lines. chardet ranks code pages on the start of its input only."""
    if data.isascii():
        return b""
    lines = (line for line in BytesIO(data) if not line.isascii())
    return b"".join(islice(lines, _SAMPLE_LINE_COUNT))
