"""The neighbours of each word, by comparing all pairs."""

from rapidfuzz.distance import OSA


def find_word_neighbors(words, limits, distance, max_count):
    pairs = []
    for index, word in enumerate(words):
        neighbors = [j for j in range(limits[index]) if OSA.distance(word, words[j]) == distance]
        pairs += [(index, neighbor) for neighbor in neighbors[:max_count]]
    return pairs
