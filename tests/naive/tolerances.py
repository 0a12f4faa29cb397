"""Custom tolerances, in exact arithmetic."""

from fractions import Fraction


def find_tolerance_index(left, right, tolerances, *, is_relative):
    """Return the index of the first of the decimal texts `tolerances` that holds, or None."""
    left, right = Fraction(left), Fraction(right)
    scale = max(abs(left), abs(right)) / 100 if is_relative else 1
    gap = abs(left - right)
    return next((i for i, text in enumerate(tolerances) if gap <= Fraction(text) * scale), None)
