"""A short phrase keeps its telling words."""

import pytest

from kitfox_core.terms import Query, language_of


@pytest.mark.parametrize("word", ["comment", "hat", "van", "care"])
def test_an_english_word_is_not_taken_for_a_foreign_function_word(word):
    phrase = f"delete {word}"
    assert set(Query(phrase, language_of(phrase.split())).weights.values()) == {1}


def test_other_function_words_still_tell_the_language():
    assert language_of(["Comment", "changer", "le", "mot", "de", "passe"]) == "french"
