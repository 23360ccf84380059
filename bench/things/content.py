"""Ordinary content with one given line in its middle. It is the same on every run."""

import random

PLAIN_LINE = "The figures are in the next table."
WORDS = ("the of and to in sales rose fell north south region quarter total order price stock "
         "report customer supplier delivery margin forecast budget invoice was were by").split()
COLUMNS = ["number", "region", "net", "remark"]

Row = tuple[int, str, float, str]


def sentence(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(WORDS, k=words)).capitalize() + "."


def lines(line: str, count: int = 400) -> list[str]:
    chance = random.Random(1)
    written = [sentence(chance, 9) for _ in range(count)]
    written[count // 2] = line
    return written


def text(line: str) -> str:
    return "\n".join(lines(line)) + "\n"


def paragraphs(line: str) -> list[str]:
    """Enough for a few pages. The line is a paragraph of its own, so that it is not wrapped."""
    chance = random.Random(1)
    written = [" ".join(sentence(chance, 11) for _ in range(4)) for _ in range(40)]
    written[len(written) // 2] = line
    return written


def rows(line: str, count: int = 5000) -> list[Row]:
    chance = random.Random(2)
    return [(number, chance.choice(["north", "south"]), chance.randrange(10 ** 6) / 100, remark)
            for number, remark in enumerate(lines(line, count))]


def markdown(line: str) -> str:
    return "# Sales report\n\n" + "\n\n".join(paragraphs(line)) + "\n"


def html(line: str) -> str:
    body = "".join(f"<p>{paragraph}</p>\n" for paragraph in paragraphs(line))
    return f"<!DOCTYPE html>\n<html><head><title>Sales</title></head><body>\n{body}</body></html>\n"
