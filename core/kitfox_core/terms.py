"""Turns a query into terms, and finds them in the words of a page, in any script."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

# Thai, Lao, Tibetan, Myanmar, Khmer, kana, Han and Hangul: words have no spaces between them, or take particles.
UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
# `\w` lacks the vowel signs of Indic and Semitic scripts.
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff])"
_RUN = re.compile(f"[{UNSPACED}]+")
_WORD = re.compile(rf"{_LETTER}+(?:(?:[._-]+|(?<=\d)[,:/](?=\d)){_LETTER}+)*")
_SEAM = re.compile(r"[._:/-]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_GAP = re.compile(rf"(?:(?!{_LETTER})[^{UNSPACED}])+")
_CLITIC = re.compile(r"(?<=[A-Za-z])['’](?:s|m|d|t|ll|re|ve)\b")  # or the "m" of "I'm" would be a rare term
_MOST_TERMS = 96
FUNCTION_WORD = 0.1  # the weight of one

# These tell no language: "delete comment" is not French.
_ALSO_ENGLISH = "care com come comment con dan den die dove hat med met no per pour son till van"
# Function words tell a page's language, which picks the stemmer, and count for little in a query.
_FUNCTION_WORDS = {
    "english": "the of and to a an in is are was were it its for on with as by at be this that or from what which who "
    "when where why how do does did can may has have i my me you if there many much "
    "we our us your they their he she his her",
    "german": "der die das und ist sind ein eine einer von zu mit den dem des für auf im wie was wer wann wo welche "
    "welcher welches hat wird viele",
    "french": "le la les des du de et est sont un une dans pour que qui quel quelle sur au aux il combien comment l d",
    "spanish": "el la los las de del y es son un una en por para que qué con se cuál cuándo cómo cuántos dónde al",
    "portuguese": "o a os as de do da dos das e é são um uma em no na para que com qual quando como quantos onde",
    "italian": "il lo la gli le di del della e è sono un una in per che con qual quale quando come quanti dove",
    "dutch": "de het een van en is zijn in op voor met dat te wat wie welke hoe hoeveel waar",
    "swedish": "och att det som en ett är av för på med till den vad vilken hur när",
    "danish": "og at det som en et er af for på med til den hvad hvilken hvor hvornår",
    "finnish": "ja on ei se että oli ovat kun tai myös mikä kuinka missä milloin",
    "turkish": "ve bir bu için ile olarak olan daha ne nedir kaç nasıl hangi",
    "hungarian": "a az és hogy nem egy is van meg mi hány melyik",
    "romanian": "și în de la cu este sunt un o pe care pentru ce cât",
    "indonesian": "yang dan di dengan untuk dari ini itu adalah apa berapa",
    "russian": "и в не на с что как по это из для к о у какой какая какие сколько где когда кто",
    "greek": "και το η ο του της των να σε με για είναι τι ποιο πόσο",
    "arabic": "في من على إلى أن عن هو هي ما كم متى أين",
    "hindi": "के का की है में और से को हैं क्या कितने कब",
}
_STOP = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}


def fold(text: str) -> str:
    """Text without the differences that a reader ignores: case, accents and width."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold())))


def plain(text: str) -> str:
    """Folded words with one space between them and no punctuation."""
    return _GAP.sub(" ", fold(text)).strip()


def language_of(words: Iterable[str]) -> str:
    seen = Counter(map(str.lower, words))
    for word in _ALSO_ENGLISH.split():
        del seen[word]
    return max(_STOP, key=lambda language: sum(seen[word] for word in _STOP[language]))


def function_words(words: Iterable[str], language: str) -> int:
    return sum(word in _STOP[language] for word in words)


@lru_cache(maxsize=1 << 15)
def _stem(word: str, language: str) -> str:
    import snowballstemmer

    if not 3 < len(word) < 40 or any(map(str.isdigit, word)):
        return fold(word)
    return fold(
        snowballstemmer.stemmer("english" if word.isascii() and language in _OTHER_SCRIPT else language).stemWord(word)
    )


_OTHER_SCRIPT = frozenset({"russian", "greek", "arabic", "hindi"})


def _forms(word: str) -> list[str]:
    """A word in lower case and, if it is an identifier, its parts. A number stays whole."""
    if _NUMBER.fullmatch(word):
        return [word.replace(",", "")]
    parts = [part.lower() for part in _SEAM.split(word) if part]
    return [word.lower(), *parts] if len(parts) > 1 else [word.lower()]


class Query:
    """The terms of a query in order. `weights` says how much each counts before its rarity is known."""

    def __init__(self, text: str, language: str) -> None:
        self._language = language
        self.weights: dict[str, float] = {}
        text = _CLITIC.sub("", unicodedata.normalize("NFKC", text))
        stop = _STOP[language] | _STOP[language_of(text.split())]
        probes: set[str] = set()
        for word in _WORD.findall(text):
            for place, form in enumerate(_forms(word)):
                term = _stem(form, language)
                if self._add(term, FUNCTION_WORD if form in stop else 0.6 if place else 1):
                    probes.add(term[: max(3, min(5, len(term) - 1))])
        self._long = [
            term for term, weight in self.weights.items() if len(term) > 3 and weight > FUNCTION_WORD and term.isalpha()
        ]
        self._grams: list[str] = []
        for run in _RUN.findall(text):
            grams = [(run[at : at + 2], 0.7) for at in range(len(run) - 1)]
            grams += [(letter, 0.2 if run[1:] else 1) for letter in run if letter >= "\u3400" or not run[1:]]
            self._grams += [gram for gram, weight in grams if gram not in self.weights and self._add(gram, weight)]
        self._probe = re.compile("|".join(map(re.escape, [*probes, *self._grams])) or "(?!)")

    def _add(self, term: str, weight: float) -> bool:
        if not term or len(self.weights) >= _MOST_TERMS:
            return False
        self.weights[term] = max(weight, self.weights.get(term, 0))
        return True

    def terms_in(self, token: str) -> dict[str, float]:
        """The terms in a run of text without spaces, and how fully each is there."""
        folded = fold(token)
        if not self._probe.search(folded.replace(",", "")):  # spares nearly all words the slow stemmer
            return {}
        found: dict[str, float] = {gram: times for gram in self._grams if (times := folded.count(gram))}
        for word in _WORD.findall(unicodedata.normalize("NFKC", token)):
            forms = _forms(word)
            for form in forms:
                if self._probe.search(fold(form)) and (term := _stem(form, self._language)) in self.weights:
                    found[term] = max(found.get(term, 0), 1 if len(forms) == 1 or form is forms[0] else 0.8)
        for term in self._long:  # inside a compound, or with an ending that the stemmer does not know
            if term not in found and (
                term in folded or (len(term) > 5 and folded.startswith(term[: max(5, len(term) - 2)]))
            ):
                found[term] = 0.3
        return found
