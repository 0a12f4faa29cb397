"""Reference for names that embed other fields' values. Words must be mutually dissimilar."""


def find_embedded_words(name, value):
    shared = name & value
    return shared if 2 * len(shared) >= len(value) and shared != name else set()


def has_only_embedded_differences(left_name, right_name, values):
    """Return whether the names share a word of their own, and differ only in embedded words."""
    left, right = (
        name.difference(*(find_embedded_words(name, value) for value in values))
        for name in (left_name, right_name)
    )
    return (
        bool(left & right_name and right & left_name) and left <= right_name and right <= left_name
    )
