"""Keeps a small file from filling memory or the disk with what it expands to."""

from __future__ import annotations

from dvflow.errors import HeldError

ALWAYS_ALLOWED_BYTES = 1 << 30
MAX_RATIO = 500  # gzip makes one repeated byte about 1,000 times smaller


def allowed_bytes(file_bytes: int) -> int:
    return max(ALWAYS_ALLOWED_BYTES, MAX_RATIO * file_bytes)


def refuse_expansion(expanded_bytes: int, file_bytes: int) -> None:
    if expanded_bytes > allowed_bytes(file_bytes):
        raise expansion_error()


def expansion_error() -> HeldError:
    return HeldError(
        f"The file expands beyond the limit, which is {ALWAYS_ALLOWED_BYTES / 2**30:g} GiB "
        f"or {MAX_RATIO} times its size, whichever is more",
        "If it really holds that much, have it delivered in several files, or as plain CSV.",
    )
