"""The poles are blue and orange, which colour-blind readers can tell apart."""

LOW, HIGH = "#e8891a", "#4a9fe0"
_LABEL_COLOURS = {"negative": LOW, "neutral": "#b4bcc4", "positive": HIGH, "ambivalent": "#d48fb5"}
_OTHER_COLOURS = ("#3fb58f", "#56b4e9", "#e5823c", "#f0e442", "#a99be0", "#e69f00", "#a0a0a0")
_DEEPEST = 0.62  # the text stays readable on this, in light and dark pages


def label_colour(label: str, index: int) -> str:
    return _LABEL_COLOURS.get(label.lower(), _OTHER_COLOURS[index % len(_OTHER_COLOURS)])


def blended(tone: float) -> str:
    """On white, for a terminal. `tone` runs from -1 to 1."""
    colour, depth = bytes.fromhex((HIGH if tone > 0 else LOW)[1:]), abs(tone) * _DEEPEST
    return "#" + bytes(round(255 + (channel - 255) * depth) for channel in colour).hex()


def tint(tone: float) -> str:
    """See-through, so that it suits any page."""
    return f"{HIGH if tone > 0 else LOW}{round(255 * _DEEPEST * abs(tone)):02x}"
