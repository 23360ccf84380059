import re


def slug(title: str) -> str:
    words = re.findall(r"\w+", title.lower())
    return "-".join([words[0], *words[1:]])
