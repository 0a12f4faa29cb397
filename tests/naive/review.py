"""Reference implementation of merge spans: scan outwards from each merge."""


def find_naive_spans(heights):
    merge_spans = []
    for index, height in enumerate(heights):
        start, stop = max(index - 1, 0), index + 1
        while start > 0 and heights[start] >= height:
            start -= 1
        while stop < len(heights) and heights[stop] > height:
            stop += 1
        merge_spans.append((start, stop))
    return merge_spans
