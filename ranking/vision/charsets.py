"""The text of IPTC-IIM and EXIF, which are older than UTF-8 and seldom say how they are encoded."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from itertools import pairwise

# The escape sequences of ISO 2022 by which IIM declares its character set. Latin-1 is written as Windows-1252.
PARTS = dict(zip("BCDLGFHMVTY_bf", (2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15, 16), strict=True))
DECLARATIONS = {
    r"[-./]A": "cp1252",
    **{f"[-./]{letter}": f"iso8859_{part}" for letter, part in PARTS.items()},
    r"\$\(?[@B]": "iso2022_jp",
    r"\$[)*+]B": "euc_jp",
    r"\$[)*+]C": "euc_kr",
    r"\$[)*+]A": "gbk",
}
WESTERN = "cp1252"
# What picture desks' programs have written, the commonest first.
LEGACY = (WESTERN, "mac_roman", "cp1250", "cp1251", "iso8859_2", "cp1254", "cp1253", "cp1255", "cp1256", "cp1257")
EAST_ASIAN = ("cp932", "gbk", "cp949", "big5")
# In front of a name or a year, this byte is "©" whatever the encoding, and so tells nothing.
COPYRIGHT = re.compile(rb"(?<![\w\x80-\xff])\xa9(?![a-z\x80-\xff]|[A-Z]{2})")
SAMPLE = 4000  # characters
JOINERS = "’‘´–—·…\xa0\xad"  # the only signs outside ASCII that stand between two letters


def declared(escapes: bytes) -> str:
    """The encoding that IIM's CodedCharacterSet names, or else UTF-8."""
    text = escapes.decode("latin-1")
    return next((name for escape, name in DECLARATIONS.items() if re.search(f"\x1b{escape}", text)), "utf-8")


def decoded(raw: bytes, encoding: str = "utf-8") -> str | None:
    with suppress(UnicodeError):
        return raw.decode(encoding)
    return None


class Charset:
    """How to read the values of one block, which a single program wrote.

    Bytes that are not in the declared encoding have several readings, and only a person can choose among them. The one
    exception is Western text that no other encoding reads as different words, such as "José".
    """

    def __init__(self, values: Collection[bytes], encoding: str = "utf-8") -> None:
        self.encoding = encoding
        legacy = COPYRIGHT.sub(b" ", b"\n".join(value for value in values if decoded(value, encoding) is None))
        whole = {name: text for name in (*LEGACY, *EAST_ASIAN) if (text := decoded(legacy, name))}
        likely = {name: text for name, text in whole.items() if _reads_as_words(text[:SAMPLE])}
        self.candidates = list(likely or whole)
        self.is_western = WESTERN in likely and len(set(likely.values())) == 1

    def text(self, raw: bytes) -> str | None:
        """None where it would be a guess."""
        text = decoded(raw, self.encoding)
        return decoded(raw, WESTERN) if text is None and self.is_western else text

    def readings(self, raw: bytes) -> list[str]:
        return list(dict.fromkeys(raw.decode(name, "replace") for name in self.candidates))


def _reads_as_words(text: str) -> bool:
    """A wrong encoding puts signs and capitals inside words, mixes alphabets, or gives every letter an accent."""
    if re.search(rf"[\x80-\x9f\ue000-\uf8ff]|[^\W\d][^\w\0-\x7f{JOINERS}\u3000-\u303f\uff00-\uff20]+[^\W\d]", text):
        return False
    for word in {word for word in re.findall(r"[^\W\d_]{2,}", text) if not word.isascii()}:
        latin = [unicodedata.name(letter, "").startswith("LATIN") for letter in word]
        accented = len(word) > 3 and all(latin) and not re.search("[A-Za-z]", word)
        late_capital = any(b.isupper() and not (a + b).isascii() for a, b in pairwise(word)) and not word.isupper()
        if accented or late_capital or any(latin) != all(latin):
            return False
    return True
