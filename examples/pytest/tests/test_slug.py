from slug import slug


def test_words_are_joined() -> None:
    assert slug("Annual Report") == "annual-report"


def test_punctuation_goes() -> None:
    assert slug("Well, well!") == "well-well"


def test_an_empty_title_has_an_empty_slug() -> None:
    assert slug("") == ""
