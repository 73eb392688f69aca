"""English words that follow "password is" or "--password" without being one."""

from __future__ import annotations


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = word_set("""
    a about above across after again against all almost along already also although always am an and
    another any anything anywhere are around as at be because been before behind being below between
    both but by can cannot could did do does down during each either else elsewhere enough even ever
    every everything everywhere except few for from further had has have he her here him his how
    however i if in inside instead into is it its just later least less like many may maybe me might
    more most much must my neither never next no none nor not nothing now nowhere of off often ok okay
    on once one only onto or other otherwise our out outside over per perhaps please quite rather same
    shall she should since so some somehow something sometimes somewhere soon still such than that the
    their them then there therefore these they this those though through thus to today together
    tomorrow too twice two under unless until up upon us very via was we well were what whatever when
    where whether which whichever while who whose why will with within without would yes yesterday yet
    you your yours mine ours theirs
""")

_DESCRIPTIONS = word_set("""
    absent active alphanumeric ambiguous arbitrary ask auto automatic awful back bad best better blank
    bogus broken built caught chosen clear cleartext common complex constant correct critical current
    dangerous dead default different difficult done due dynamic easy empty enter equal essential
    expired external fail failure fake final fine first forgot forgotten fresh garbage generic get
    given global gone good got great hard held hidden high huge identical important inactive
    incomplete incorrect insecure insufficient internal invalid irrelevant kept known large last leak
    left legacy live local long longer lost low lowercase made mandatory manual match meant minimum
    mismatch missing necessary new normal numeric obsolete obvious old open optional overkill
    overwritten part permanent plain plaintext present private public put random read ready real
    redundant reset right run safe safer secure see seen sent separate set short shorter shown similar
    simple single small stale standard static strong stronger stuck sufficient taken temporary terrible
    tricky trivial try unclear undefined unique unknown unnecessary unsafe unset uppercase use valid
    weak weaker weird worse written wrong
    access argument arg auth check error expiry field file flag hash input length line login manager
    option output parameter permission policy prompt protection sorry stdin support switch text value
    variable accepts contains does expects exposes gives goes lets lives makes means needs passes puts
    reads requires sets shows specifies takes uses works
""")

_ENDINGS = ("ed", "ing", "ly", "able", "ible", "tion", "sion", "ive", "ous", "less", "ful", "ory")
_TERMS = r"""
    argon2 argon2id base32 base64 bcrypt md5 oauth2 pbkdf2 scrypt sha1 sha256 sha512 utf8 wpa2 wpa3
    ed25519 rsa2048 rsa4096 aes128 aes256 1password bitwarden keepass keepassxc vaultwarden n/a
"""
_KNOWN = FUNCTION_WORDS | _DESCRIPTIONS | word_set(_TERMS)


def is_known_word(word: str) -> bool:
    word = word.lower().rstrip("!?:")
    return word in _KNOWN or word.endswith(("n't", "n’t"))


def is_ordinary_word(word: str) -> bool:
    """Also guesses from the ending, which suits prose: "rotated", "case-sensitive"."""
    word = word.lower().rstrip("!?:")
    return is_known_word(word) or (word.replace("-", "").isalpha() and word.endswith(_ENDINGS))
