"""An estimate of tokens that needs no tokenizer."""

import math
import re

CHARACTERS_PER_TOKEN = 4
# Greek to Thai take about two characters a token, and Chinese, Japanese and Korean about one.
_ALPHABETS = re.compile("[\u0370-\u1dff]")
_IDEOGRAPHS = re.compile("[\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")


def estimate_tokens(text: str) -> int:
    weight = len(text)
    if not text.isascii():
        weight += len(_ALPHABETS.findall(text)) + 3 * len(_IDEOGRAPHS.findall(text))
    return math.ceil(weight / CHARACTERS_PER_TOKEN)
