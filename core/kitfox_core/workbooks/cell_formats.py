"""Shows a number as Excel's format code for it says. Babel writes the digits, whose patterns are nearly the same."""

import re
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|General|AM/PM|A/P|[yY]+|[mM]+|[dD]+|[hH]+|[sS]+|[eE][-+]|.')
_DIGITS = frozenset("0#?")
_ISO = "yyyy-mm-dd"
# The short date follows the reader's system, and so has no spelling of its own.
_BUILT_IN = {14: _ISO, 22: f"{_ISO} hh:mm", 44: '#,##0.00_);(#,##0.00);"-"', 42: '#,##0_);(#,##0);"-"'}
_BUILT_IN |= dict.fromkeys((*range(27, 32), 36, *range(50, 59)), _ISO)


def built_in(number: int) -> str:
    if not number:
        return ""
    from openpyxl.styles.numbers import BUILTIN_FORMATS

    return _BUILT_IN.get(number) or BUILTIN_FORMATS.get(number, "")


@lru_cache(maxsize=512)
def _sections(code: str) -> list[list[str]]:
    """For positive numbers, negative ones and zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token[0] == "[":  # a colour, a condition, or a currency with its locale
        return token[2:-1].partition("-")[0] if token[1] == "$" else ""
    return token[1:-1] if token[0] == '"' else token[1:] if token[0] == "\\" else "" if token[0] in "_*" else token


def _general(value: float) -> str:
    return str(int(value)) if value.is_integer() else f"{value:.15g}"


def _date(value: float, tokens: list[str], is_1904: bool, is_iso: bool) -> str:
    from babel.dates import format_datetime

    seconds, kinds = round(value * 86_400), [it.lower().strip("[]")[:1] for it in tokens if it[0] not in '"\\']
    moment = (datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)) + timedelta(seconds=seconds)
    if is_iso and {"y", "d"} & set(kinds):
        return str(moment.date() if moment.time() == time() else moment)
    is_twelve, told = any(it in ("AM/PM", "A/P") for it in tokens), []
    fields = [
        (at, it.lower().strip("[]")[:1]) for at, it in enumerate(tokens) if re.fullmatch(r"(?i)\[?[ymdhs]+]?", it)
    ]
    minutes = {at for n, (at, kind) in enumerate(fields) if kind == "m" and _is_beside_time(fields, n)}
    for at, token in enumerate(tokens):
        if re.fullmatch(r"(?i)\[(h+|m+|s+)]", token):
            told.append(str(seconds // {"h": 3600, "m": 60, "s": 1}[token[1].lower()]))
        elif token in ("AM/PM", "A/P") or (at, token[0].lower()) in fields:
            letter = {"y": "y", "m": "m" if at in minutes else "M", "d": "E" if token[2:] else "d", "a": "a", "s": "s"}
            field = letter.get(token[0].lower(), "h" if is_twelve else "H")
            told.append(format_datetime(moment, field * (1 if field == "a" else min(len(token), 4)), locale="en"))
        else:
            told.append(_literal(token))
    return "".join(told)


def _is_beside_time(fields: list[tuple[int, str]], n: int) -> bool:
    return (n > 0 and fields[n - 1][1] == "h") or (n + 1 < len(fields) and fields[n + 1][1] == "s")


def _digits(value: float, tokens: list[str], percents: int) -> str:
    """`tokens` run from the first place for a digit to the last, with any commas after it."""
    from babel.numbers import format_decimal

    pattern = "".join(tokens).replace("?", "#").replace("e", "E")
    if "/" in tokens:
        whole, part = divmod(Fraction(value).limit_denominator(10 ** len(pattern.partition("/")[2]) - 1), 1)
        return f"{whole or ''} {part or ''}".strip() or "0"
    thousands = len(pattern) - len(pattern := pattern.rstrip(","))
    number = Decimal(f"{value:.15g}").scaleb(2 * percents - 3 * thousands)
    with localcontext(rounding=ROUND_HALF_UP, prec=350):
        if re.fullmatch(r"[0#,.]+(E[-+]0+)?", pattern):
            return format_decimal(number, re.sub(r"^#*\.", "0.", pattern).replace("E-", "E"), locale="en")
        left = list(str(round(number)))  # signs stand between the digits, as in a phone number
    told = [(left.pop() if left else it.strip("#?")) if it in _DIGITS else _literal(it) for it in reversed(tokens)]
    return "".join([*left, *reversed(told)])


def _section(value: float, sections: list[list[str]]) -> tuple[list[str], str]:
    """The one for this value, and the sign that it leaves to be added."""
    if any(re.match(r"\[[<>=]", token) for section in sections for token in section):
        for section in sections:
            test = next(filter(None, (re.fullmatch(r"\[([<>=]+)(-?[\d.]+)]", it) for it in section)), None)
            if not test or "=><"[(value > float(test[2])) - (value < float(test[2]))] in test[1]:
                return section, "-" if value < 0 else ""
    if value < 0 and sections[1:] and any(sections[1]):
        is_marked = any(_literal(it) in ("-", "(", "−") for it in sections[1])
        return sections[1], "" if is_marked else "-"  # a colour cannot be seen in text
    return sections[2] if not value and sections[2:] and sections[2] else sections[0], "-" if value < 0 else ""


def shown(value: float, code: str, is_1904: bool = False, iso_dates: bool = False) -> str:
    """A value that its format cannot show is given in full."""
    if code.lower() in ("", "general", "@"):
        return _general(value)
    tokens, sign = _section(value, _sections(code))
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    try:
        if any(re.fullmatch(r"(?i)\[?(y+|m+|d+|h+|s+)]?", it) for it in tokens) and (not places or ":" in tokens):
            return _date(value, tokens, is_1904, iso_dates)
        if not places:
            return sign + "".join(_general(abs(value)) if it in ("General", "@") else _literal(it) for it in tokens)
        start, end = places[0] - (tokens[places[0] - 1 : places[0]] == ["."]), places[-1] + 1
        end += len(re.findall("^,*", "".join(tokens[end:]))[0])
        digits = _digits(abs(value), tokens[start:end], tokens.count("%"))
    except (ValueError, ArithmeticError):
        return _general(value)
    digits = "" if not value and set(tokens[start:end]) == {"?"} else digits
    return "".join([sign, *map(_literal, tokens[:start]), digits, *map(_literal, tokens[end:])]).strip()
