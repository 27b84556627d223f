"""Text of any length, cut to its two ends: a compiler's first error, and its last words."""

#: How much of what one request printed is kept, at each end.
OUTPUT_BYTES = 32 << 10


class BoundedText:
    """The start and the end of a stream that may be endless."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    def add(self, data: bytes) -> None:
        self._kept += data
        self._dropped += max(0, len(self._kept) - 2 * OUTPUT_BYTES)
        del self._kept[OUTPUT_BYTES:-OUTPUT_BYTES]

    def after(self, headline: str) -> str:
        return f"{headline}\n{self}".rstrip()

    def __str__(self) -> str:
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        text = self._kept[:OUTPUT_BYTES] + gap + self._kept[OUTPUT_BYTES:]
        return text.decode(errors="backslashreplace")


def shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
