"""Made-up secrets, assembled at run time so that scanners do not flag the repository."""

import random
import string

ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "hex": "0123456789abcdef",
    "upper": string.ascii_uppercase + "234567",
    "digits": string.digits,
}


def plant(template, seed=0):
    """Fills {password}, {alnum:N}, {hex:N}, {upper:N} and {digits:N}. Returns text and values."""
    chance = random.Random(f"{seed} {template}")
    planted = []

    class Field:
        def __init__(self, kind):
            self.kind = kind

        def __format__(self, length):
            if self.kind == "password":
                value = "".join(chance.choices(ALPHABETS["alnum"], k=11)) + chance.choice("2479")
            else:
                value = "".join(chance.choices(ALPHABETS[self.kind], k=int(length)))
            planted.append(value)
            return value

    text = template.format_map({kind: Field(kind) for kind in ("password", *ALPHABETS)})
    return text, planted
