import re


def slug(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower()))
