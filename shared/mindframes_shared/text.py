"""Bytes to text, for files that do not say how they were saved."""

# What editors and spreadsheets save in. Each rare encoding more is one more wrong guess on a short file.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("big5hkscs", "gb18030"),
)


def decode_text(data: bytes) -> str:
    """From Unicode or a Windows code page, without a byte order mark. What is not text becomes U+FFFD.

    The code page is a guess, which a file with only a few accented letters can mislead.
    """
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)
    return data.decode(found["encoding"] or "utf-8-sig", errors="replace")
