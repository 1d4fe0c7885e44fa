# ruff: noqa: E501 - the cases read best in rows

import random
from datetime import date
from decimal import Decimal

import pytest
from babel import localedata
from babel.numbers import format_compact_decimal, format_currency, format_decimal

from kitfox_core import dates, numbers
from kitfox_core.notation import Notation


def test_a_number_that_is_formatted_in_any_locale_reads_back_the_same():
    draw = random.Random(1)
    for locale in draw.sample(sorted(set(localedata.locale_identifiers()) - {"tok", "tok_001"}), 80):  # groups of two
        notation = Notation.of(locale)
        for _ in range(12):
            value = Decimal(draw.randrange(-(10 ** draw.randint(1, 10)), 10**8)).scaleb(-draw.choice([0, 2, 3]))
            cents, kind = round(value, 2), draw.choice(["standard", "accounting"])
            money = format_currency(cents, draw.choice(["EUR", "USD", "CHF"]), locale=locale, format_type=kind)
            for text, meant in ((format_decimal(value, locale=locale), value), (money, cents)):
                number = numbers.in_cell(text, notation)
                assert (number.value, number.is_doubtful) == (meant, False), (locale, text)


@pytest.mark.parametrize("locale", ["en", "de", "fr", "es", "it", "ja", "nl", "ru"])
@pytest.mark.parametrize("width", ["short", "long"])
def test_a_languages_own_scales_are_known(locale, width):
    text = format_compact_decimal(2_500_000, format_type=width, locale=locale, fraction_digits=1)
    assert numbers.in_cell(text, Notation.of(locale)).value == 2_500_000


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(340)", -340), ("$(1,250.50)", -1250.5), ("(12.5%)", -12.5), ("340-", -340), ("−340", -340), ("– 75", -75),
        ("-€ 5.00", -5), ("CHF-5.00", -5), ("5,- €", 5), ("410 (estimated)", 410), ("A-5", 5), ("$1.2M", 1.2e6),
        ("5k", 5000), ("2 Mio", 2e6), ("£3m", 3e6), ("3 m", 3), ("12B", 12), ("1 1/2", 1.5), ("2½", 2.5), ("4.5/5", 4.5),
        ("1,23,456", 123456), ("1'234.5", 1234.5), ("١٬٢٣٤٫٥", 1234.5), ("1.5e3", 1500), ("twenty-one", 21),
        ("10^6 seeds", 1e6), ("3 × 10^-2", 0.03), ("80^1 guests", 80), ("80[note 2]", 80), ("1.200 €", 1200),
    ],
)  # fmt: skip
def test_a_cell_reads_as_a_person_reads_it(text, value):
    number = numbers.in_cell(text)
    assert (numbers.native(number.value), number.is_doubtful) == (value, False)


@pytest.mark.parametrize(
    ("text", "values"),
    [("Reviews (340)", [340]), ("the large plan ($12)", [12]), ("pages 60–70", [60, 70]), ("from 5 to -3", [5, -3])],
)
def test_brackets_and_dashes_in_running_text_are_no_minus(text, values):
    assert [it.value for it in numbers.find(text)] == values


@pytest.mark.parametrize("text", ["12.400", "60–70", "$5 - $9", "120.00 CR"])
def test_what_can_be_read_two_ways_is_doubted(text):
    assert numbers.in_cell(text).is_doubtful


@pytest.mark.parametrize(
    ("language", "column", "table", "value", "is_doubtful"),
    [
        ("de", [], [], 12400, False),
        ("en", [], [], 12.4, False),
        ("en", ["1.234.567"], [], 12400, False),
        ("de", ["0.125"], [], 12.4, False),
        ("", [], ["31,5"], 12400, False),
        ("de", [], ["5.2"], 12.4, True),
    ],
)
def test_the_column_tells_first_then_the_table_and_the_language(language, column, table, value, is_doubtful):
    number = numbers.in_cell("12.400", (Notation.of(language) or Notation()).in_column(column, table))
    assert (float(number.value), number.is_doubtful) == (value, is_doubtful)


@pytest.mark.parametrize(
    ("text", "language", "days"),
    [
        ("3. März 2024", "de", [(3, 3)]),
        ("March 5, 2024", "en", [(3, 5)]),
        ("2024-02-01", "en", [(2, 1)]),
        ("01/02/2024", "en-GB", [(2, 1)]),
        ("01.02.2024", "en", [(2, 1)]),
        ("01/02/2024", "en", [(1, 2), (2, 1)]),
        ("March 2024", "en", []),
    ],
)
def test_dates_are_read_in_their_language(text, language, days):
    assert dates.readings(text, Notation.of(language)) == tuple(date(2024, *it) for it in days)
