"""How much of each source an encoder sees in each of three phases: broad data, then news, then news and targets."""

from random import Random

from .lessons import Group, Library, written

# Rows drawn in each phase. A draw takes rows that the earlier phases left, and then starts again.
HUMAN_ROWS = {
    "newsmtsc/train": (2500, 1500, 0),
    "tone_train/nyt_editorials_en": (3000, 2000, 1500),
    "tone_train/emobank_news_en": (1500, 900, 1200),
    "tone_train/ecosent_nl": (3500, 2600, 4000),
    "tone_train/opensentiment_ru": (3000, 2400, 2800),
    "tone_train/chabsa_ja": (1800, 700, 2000),
    "tone_train/finnlp_th": (300, 0, 0),
    "tone_train/lcc_da": (490, 0, 0),
    "tone_train/norec_no": (2500, 1000, 2000),
    "tone_train/sentimp_el_en_es": (700, 680, 700),
    "tone_train/dynasent_en": (3500, 1500, 2500),
    "tone_train/brighter": (2500, 500, 1500),
    "targets/newsmtsc_train": (8700, 8700, 13000),
    "targets/sentfin_en": (4000, 2500, 5000),
    "targets/finentity_en": (900, 900, 900),
    "targets/rusentne_ru": (2500, 3700, 7400),
    "targets/gerntsa_de": (700, 0, 1200),
}
AGREEING_ROWS = {"targets/sentfin_en": (2000, 1500, 2500), "targets/finentity_en": (400, 300, 0)}
WIKINEWS_ROWS, HARD_ROWS, RESCORED_ROWS = (5000, 4700, 6000), (3500, 3000, 2500), (0, 0, 18000)
PARALLEL_GROUPS, TRANSLATIONS, TARGET_GROUPS = (3900, 3900, 4600), (2, 2, 3), (0, 0, 7000)
WRITTEN_PASSES = {
    "economy": (0, 2, 1),
    "business": (0, 2, 1),
    "markets": (0, 0, 2),
    "debate": (0, 2, 1),
    "politics": (0, 0, 2),
    "general": (0, 2, 1),
    "plain": (0, 0, 2),
    "hard": (0, 2, 1),
    "furniture": (0, 2, 2),
    "targets_politics": (0, 1, 1),
    "targets_world": (0, 2, 1),
}


def phase(library: Library, number: int, seed: int = 0) -> list[Group]:
    """The shuffled lessons of phase 0, 1 or 2."""
    random = Random(f"{seed} {number}")

    def drawn(groups: list[Group], counts: tuple[int, int, int]) -> list[Group]:
        Random(seed).shuffle(groups)
        start = sum(counts[:number])
        return [groups[index % len(groups)] for index in range(start, start + counts[number])]

    groups = drawn(library.wikinews(), WIKINEWS_ROWS) + drawn(library.hard_cases(), HARD_ROWS)
    groups += drawn(library.parallel(random, TRANSLATIONS[number]), PARALLEL_GROUPS)
    groups += drawn(library.rescored(), RESCORED_ROWS) + drawn(library.labelled_targets(random), TARGET_GROUPS)
    for name, counts in HUMAN_ROWS.items():
        groups += drawn(library.human(name), counts)
    for name, counts in AGREEING_ROWS.items():
        groups += drawn(library.agreeing(name), counts)
    for name, passes in WRITTEN_PASSES.items():
        groups += list(written(name)) * passes[number]
    random.shuffle(groups)
    return groups
