"""Invented product catalogues that describe the same items in different styles."""

import numpy as np
import pandas as pd

BRANDS = "alder brindle quince tern velloway pruitt marlow fenn".split()
PRODUCTS = ["cordless phone", "lcd monitor", "clock radio", "digital camera", "wall mount kit"]
COLORS = "black white silver red".split()


def generate_catalogs(item_count, shared_count, seed=0):
    """Return two tables of `item_count` rows. Equal index labels are the same product."""
    generator = np.random.default_rng(seed)
    total = 2 * item_count - shared_count
    brand, product, color = (
        pd.Series(generator.choice(options, total)) for options in (BRANDS, PRODUCTS, COLORS)
    )
    series = pd.Series(map("".join, generator.choice(list("kxtsdrv"), (total, 2))))
    number = pd.Series(generator.choice(90_000, total, replace=False) + 1000).astype(str)
    left = brand + " " + color + " " + product + " finish - " + series + number
    right = brand + " inc " + series + "-" + number + " " + product + " retail pack"
    return left[:item_count].to_frame("name"), right[-item_count:].to_frame("name")
