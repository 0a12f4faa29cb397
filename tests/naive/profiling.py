"""Reference implementations of profile statistics, row by row in plain Python."""

import re
import statistics
import unicodedata
from collections import Counter
from decimal import Decimal
from fractions import Fraction


def compute_pattern(text):
    def classify_character(character):
        category = unicodedata.category(character)
        if category[0] == "L":
            return "A" if category == "Lu" else "a"
        return "9" if character in "0123456789" else character

    return "".join(map(classify_character, text))


def compute_text_statistics(cells, max_patterns, max_pattern_len, lcb_limit):
    non_blank_values = [cell.strip() for cell in cells if cell is not None and cell.strip()]
    counts = sorted(Counter(non_blank_values).items(), key=lambda item: (-item[1], item[0]))
    lengths = [len(text) for text in non_blank_values] or [0]
    truncated = [text[:max_pattern_len] for text in non_blank_values]
    patterns = [
        (pattern, count, next(text for text in truncated if compute_pattern(text) == pattern))
        for pattern, count in Counter(map(compute_pattern, truncated)).items()
    ]
    popular = sorted(patterns, key=lambda item: (-item[1], item[0]))[:max_patterns]
    rare = sorted(patterns, key=lambda item: (item[1], item[0]))[:max_patterns]
    return {
        "rec_count": len(cells),
        "fill_count": len(non_blank_values),
        "cardinality": len(counts),
        "cardinality_breakdown": counts if len(counts) <= lcb_limit else [],
        "modes": [item for item in counts if item[1] == counts[0][1] > 1][:5],
        "min_length": min(lengths),
        "max_length": max(lengths),
        "ave_length": sum(lengths) // len(lengths),
        "popular_patterns": popular,
        "rare_patterns": [item for item in rare if item not in popular],
    }


def compute_numeric_statistics(numbers):
    numbers = sorted(map(Fraction, numbers))
    half = max(len(numbers) // 2, 1)
    expected = {
        "numeric_min": numbers[0],
        "numeric_max": numbers[-1],
        "numeric_mean": statistics.mean(numbers),
        "numeric_std_dev": statistics.pstdev(numbers),
        "numeric_lower_quartile": statistics.median(numbers[:half]),
        "numeric_median": statistics.median(numbers),
        "numeric_upper_quartile": statistics.median(numbers[-half:]),
    }
    return {key: float(value) for key, value in expected.items()}


def compute_correlation(xs, ys):
    pairs = [(Fraction(x), Fraction(y)) for x, y in zip(xs, ys, strict=True) if None not in (x, y)]
    if len({x for x, _ in pairs}) < 2 or len({y for _, y in pairs}) < 2:
        return None
    mean_x, mean_y = (statistics.mean(values) for values in zip(*pairs, strict=True))
    cross_product_sum = sum((x - mean_x) * (y - mean_y) for x, y in pairs)
    variance_product = sum((x - mean_x) ** 2 for x, _ in pairs) * sum(
        (y - mean_y) ** 2 for _, y in pairs
    )
    return float(cross_product_sum**2 / variance_product) ** 0.5 * (
        1 if cross_product_sum > 0 else -1
    )


def infer_best_dtype(texts):
    if any(re.fullmatch(r"0\d+", text) for text in texts):
        return "string"
    if all(re.fullmatch(r"[-+]?\d+", text) for text in texts):
        low, high = min(map(int, texts)), max(map(int, texts))
        for bits in (8, 16, 32, 64):
            if low >= 0 and high < 2**bits:
                return f"UInt{bits}"
            if -(2 ** (bits - 1)) <= low < 0 and high < 2 ** (bits - 1):
                return f"Int{bits}"
        return "string"
    float_pattern = r"[-+]?(\d+|\d*\.\d+|\d*\.\d+[eE][-+]?\d+|\d+[eE][-+]\d+)"
    round_trips = (
        re.fullmatch(float_pattern, text) and Decimal(text) == Decimal(repr(float(text)))
        for text in texts
    )
    return "Float64" if all(round_trips) else "string"


def extract_digits(numbers, digit):
    numbers = [Decimal(repr(number)) for number in numbers if number]
    is_integral = all(number == int(number) for number in numbers)
    digit_strings = [
        str(abs(int(number))) if is_integral else "".join(map(str, number.as_tuple()[1]))
        for number in numbers
    ]
    return [
        int(digits.ljust(digit, "0")[digit - 1])
        for digits in digit_strings
        if len(digits) >= digit or not is_integral
    ]
