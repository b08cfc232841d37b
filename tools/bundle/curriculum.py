"""How much of each source an encoder sees, in two phases: broad data at a steady rate, then news as the rate falls."""

from random import Random

from .lessons import Group, Library, written

# Rows drawn in each phase. A draw takes rows that the earlier phase left, and then starts again.
HUMAN_ROWS = {
    "newsmtsc/train": (2500, 1500),
    "tone_train/nyt_editorials_en": (3000, 2000),
    "tone_train/emobank_news_en": (1500, 900),
    "tone_train/ecosent_nl": (3500, 2600),
    "tone_train/opensentiment_ru": (3000, 2400),
    "tone_train/chabsa_ja": (1800, 700),
    "tone_train/finnlp_th": (300, 0),
    "tone_train/lcc_da": (490, 0),
    "tone_train/norec_no": (2500, 1000),
    "tone_train/sentimp_el_en_es": (700, 680),
    "tone_train/dynasent_en": (3500, 1500),
    "tone_train/brighter": (2500, 500),
    "targets/newsmtsc_train": (8700, 8700),
    "targets/sentfin_en": (4000, 2500),
    "targets/finentity_en": (900, 900),
    "targets/rusentne_ru": (2500, 3700),
    "targets/gerntsa_de": (700, 0),
}
AGREEING_ROWS = {"targets/sentfin_en": (2000, 1500), "targets/finentity_en": (400, 300)}
WIKINEWS_ROWS, HARD_ROWS, PARALLEL_GROUPS = (5000, 4700), (3500, 3000), (3900, 3900)
WRITTEN_PASSES = {
    "economy": 2,
    "business": 2,
    "debate": 2,
    "general": 2,
    "hard": 2,
    "furniture": 2,
    "targets_politics": 1,
    "targets_world": 2,
}


def phase(library: Library, number: int, seed: int) -> list[Group]:
    """The shuffled lessons of phase 0 or 1."""
    random = Random(f"{seed} {number}")

    def drawn(groups: list[Group], counts: tuple[int, int]) -> list[Group]:
        Random(seed).shuffle(groups)
        start = sum(counts[:number])
        return [groups[index % len(groups)] for index in range(start, start + counts[number])]

    groups = drawn(library.wikinews(), WIKINEWS_ROWS) + drawn(library.hard_cases(), HARD_ROWS)
    groups += drawn(library.parallel(random), PARALLEL_GROUPS)
    for name, counts in HUMAN_ROWS.items():
        groups += drawn(library.human(name), counts)
    for name, counts in AGREEING_ROWS.items():
        groups += drawn(library.agreeing(name), counts)
    if number == 1:
        for name, passes in WRITTEN_PASSES.items():
            groups += list(written(name)) * passes
    random.shuffle(groups)
    return groups
