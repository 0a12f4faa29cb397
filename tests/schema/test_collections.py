import numpy as np
import pandas as pd

import workbench as wb


def test_tracks_of_one_album_stay_apart():
    generator = np.random.default_rng(0)
    words = ["".join(letters) for letters in generator.choice(list("abdeiklmnorstu"), (3000, 6))]
    albums = [f"The {first} of {second}" for first, second in generator.choice(words, (150, 2))]
    titles = list(map(" ".join, generator.choice(words, (600, 2))))
    tracks = pd.DataFrame({"title": titles, "album": np.repeat(albums, 4)})
    matches = wb.dedupe(pd.concat([tracks, tracks[:100]], ignore_index=True))
    assert matches.roles["album"] != "organization" and "title" in matches.roles
    assert matches.summary.clusters == 600
