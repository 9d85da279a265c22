"""Spellings of one CPU model."""

import re
from functools import lru_cache

_MARKS = re.compile(r"\((?:r|tm|c)\)|[®™©]", re.IGNORECASE)
_NOISE = re.compile(
    r"""
      ^\d+\ ?[x×]\ (?=\D)                                   # sockets: "2 x "
    | \(\ ?(?:total\ cores:\ ?\d+|\d+\ (?:cores?|threads?))[^()]{0,40}\)
    | (?:@\ ?|(?<![\w.]))\d+(?:[.,]\d+)?\ ?[gm]hz\b
    | \b(?:\d+|single|dual|triple|quad|six|eight|twelve|sixteen)[- ]cores?\b
    | \b\d+(?:st|nd|rd|th)\ gen\b
    | \ (?:with|w/)\ radeon\b.*
    | \((?:architected|raw)\)|,\ altivec\ supported
    | \b(?:cpu|processor|apu|genuine)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Sandy Bridge Xeons print a 0 where later ones print v2, v3 or v4.
_FIRST_VERSION = re.compile(r"(\bE[357]-\d{4}[A-Z]?) 0$", re.IGNORECASE)
_VENDORS = {
    vendor: re.compile(rf"\b(?:{words})", re.IGNORECASE)
    for vendor, words in {
        "Intel": r"intel\b|xeon|pentium|celeron|atom\b|core ?(?:i[3579]|2|ultra)|i[3579]-\d",
        "AMD": r"amd\b|epyc|ryzen|opteron|athlon|phenom|threadripper",
        "IBM": r"ibm\b|power ?\d",
        "Ampere": r"ampere",
        "Apple": r"apple\b",
        "AWS": r"graviton",
        "Cavium": r"cavium|thunderx",
        "Fujitsu": r"fujitsu|a64fx",
        "HiSilicon": r"hisilicon|kunpeng",
        "Hygon": r"hygon",
        "NVIDIA": r"nvidia",
        "Qualcomm": r"qualcomm|snapdragon|kryo|falkor|oryon",
        "Zhaoxin": r"zhaoxin",
        "Arm": r"arm(?:\b|v\d|64)|aarch64|cortex|neoverse",
    }.items()
}
_HALF_EMPTY_BRACKETS = re.compile(r"\( | \)")
"""Brackets that have lost some of their words, as in "(up to )"."""
_IMPLIED_VENDOR = re.compile(r"^(?:intel|amd|ibm|arm(?:v\d)?) (?=\S)")
# A plus is part of a name: the Xeon 8480+ is not the 8480. So is a dot between digits.
_PUNCTUATION = re.compile(r"[^\w+.]|_|(?<!\d)\.|\.(?!\d)")


@lru_cache(maxsize=4096)
def cpu_name(spelling: str) -> str:
    """The model's name to show: stripped, or as it was printed if stripping would garble it."""
    name = _stripped(spelling)
    return " ".join(spelling.split()) if _HALF_EMPTY_BRACKETS.search(name) else name


def _stripped(spelling: str) -> str:
    """The model without trademarks, clock speed, and counts of sockets and cores."""
    plain = " ".join(_MARKS.sub(" ", spelling).split())
    name = _FIRST_VERSION.sub(r"\1", " ".join(_NOISE.sub(" ", plain).split())).strip(" ,@")
    # "Intel(R) Xeon(R) CPU @ 2.20GHz": a cloud hides the model, and only the clock tells.
    clock = re.search(r"(\d\.\d{1,3}) ?GHz", plain, re.IGNORECASE)
    if clock and name.lower().endswith("xeon"):
        return f"{name} @ {float(clock[1]):.2f}GHz"
    return name or " ".join(spelling.split())


@lru_cache(maxsize=4096)
def cpu_key(spelling: str) -> str:
    """A key that all spellings of one model share."""
    name = _stripped(spelling).casefold()
    return _PUNCTUATION.sub("", _IMPLIED_VENDOR.sub("", name)) or name


def cpu_vendor(spelling: str) -> str:
    """The maker, or "Other" where the name does not tell."""
    name = cpu_name(spelling)
    return next((vendor for vendor, words in _VENDORS.items() if words.search(name)), "Other")
