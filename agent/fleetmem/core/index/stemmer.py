"""Porter's stemming algorithm (1980), which SQLite's `porter` tokenizer also follows."""

from __future__ import annotations

from functools import lru_cache


def _rules(table: str) -> dict[str, str]:
    return {rule.partition(">")[0]: rule.partition(">")[2] for rule in table.split()}


# Within a step, a suffix stands before any shorter one that it ends with.
_DOUBLE_SUFFIXES = _rules(
    "ational>ate tional>tion enci>ence anci>ance izer>ize logi>log bli>ble alli>al entli>ent"
    " eli>e ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful"
    " ousness>ous aliti>al iviti>ive biliti>ble"
)
_DERIVING_SUFFIXES = _rules("icate>ic ative alize>al iciti>ic ical>ic ful ness")
_LAST_SUFFIXES = _rules(
    "al ance ence er ic able ible ant ement ment ent sion>s tion>t ou ism ate iti ous ive ize"
)


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The stem of a lower-case word."""
    if not 2 < len(word) <= 64 or not word.isascii():
        return word
    word = _without_inflection(word)
    if word.endswith("y") and "v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    word = _replace_suffix(word, _DOUBLE_SUFFIXES, 1)
    word = _replace_suffix(word, _DERIVING_SUFFIXES, 1)
    word = _replace_suffix(word, _LAST_SUFFIXES, 2)
    if word.endswith("e"):
        syllables = _measure(word[:-1])
        if syllables > 1 or (syllables == 1 and not _ends_short(word[:-1])):
            word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _without_inflection(word: str) -> str:
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif word.endswith("s") and not word.endswith("ss"):
        word = word[:-1]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    root = word.removesuffix("ed") if word.endswith("ed") else word.removesuffix("ing")
    if root == word or "v" not in _shape(root):
        return word
    if root.endswith(("at", "bl", "iz")):
        return root + "e"
    if root[-1] == root[-2:-1] and root[-1] not in "aeioulsz":
        return root[:-1]
    return root + "e" if _measure(root) == 1 and _ends_short(root) else root


def _replace_suffix(word: str, rules: dict[str, str], least_measure: int) -> str:
    if not word.endswith(tuple(rules)):
        return word
    suffix = next(suffix for suffix in rules if word.endswith(suffix))
    root = word[: -len(suffix)]
    measured = root + suffix[0] if suffix in ("sion", "tion") else root
    return root + rules[suffix] if _measure(measured) >= least_measure else word


def _shape(word: str) -> str:
    """A "v" for each vowel and a "c" for each consonant."""
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape.endswith("c")) else "c"
    return shape


def _measure(word: str) -> int:
    return _shape(word).count("vc")


def _ends_short(word: str) -> bool:
    return _shape(word).endswith("cvc") and word[-1] not in "wxy"
