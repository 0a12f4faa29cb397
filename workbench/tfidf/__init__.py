"""TF-IDF token sets of text, and nearest-neighbour search over them."""
