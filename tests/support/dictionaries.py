"""A made-up pronouncing dictionary, in the layout of NETtalk's."""

from random import Random

NOTICE = ["  A made-up corpus", "", "\t\tNo real words", "", "Of", "no", "use.", "", "-" * 70, ""]
SOUNDS = dict(zip("abdeilmnostu", "@bdEIlmnast^", strict=True))


def spoken(word):
    """A final e is silent and lengthens the vowel before it, and c is soft before e and i."""
    sounds = [
        SOUNDS.get(letter) or ("s" if word[at + 1 : at + 2] in ("e", "i") else "k")
        for at, letter in enumerate(word)
    ]
    if word.endswith("e"):
        sounds[-1] = "-"
        sounds[-3] = dict(zip("aeiou", "eiAoY", strict=True)).get(word[-3], sounds[-3])
    return "".join(sounds)


def words(count):
    pick, found = Random(0).choice, {"null": None, "nan": None}
    while len(found) < count:
        syllables = [pick("bcdlmnst") + pick("aeiou") for _ in range(pick([2, 3]))]
        found["".join(syllables) + pick(["", "t", "n"])] = None
    return sorted(found)


def dictionary(count):
    entries = [f"{word}\t{spoken(word)}\t{'<' * len(word)}\t0" for word in words(count)]
    return "\n".join([*NOTICE, *entries, ""])
