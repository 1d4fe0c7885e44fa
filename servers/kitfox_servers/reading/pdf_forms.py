"""Puts what was filled into a PDF's form, or typed onto its page, beside the words that label it."""

import ctypes
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pypdfium2.raw as pdfium

Box = tuple[float, float, float, float]  # left, bottom, right, top

_TICKED = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_UNSEEN, _PASSWORD = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW, 1 << 13
_ABOVE = 1000  # added to the distance of a label that is not on the field's line


def _string(get: Callable[..., int]) -> str:
    buffer = ctypes.create_string_buffer(size := get(None, 0))
    get(ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _value(form: Any, note: Any) -> tuple[str, bool]:
    """What it shows, and whether it is a box to tick."""
    kind = pdfium.FPDFAnnot_GetSubtype(note)
    if pdfium.FPDFAnnot_GetFlags(note) & _UNSEEN:
        return "", False
    if kind == pdfium.FPDF_ANNOT_FREETEXT:
        return _string(partial(pdfium.FPDFAnnot_GetStringValue, note, b"Contents")), False
    if kind != pdfium.FPDF_ANNOT_WIDGET:
        return "", False
    if not form:
        return _string(partial(pdfium.FPDFAnnot_GetStringValue, note, b"V")), False
    if pdfium.FPDFAnnot_GetFormFieldType(form, note) in _TICKED:
        return "[x]" if pdfium.FPDFAnnot_IsChecked(form, note) else "[ ]", True
    if pdfium.FPDFAnnot_GetFormFieldFlags(form, note) & _PASSWORD:
        return "", False
    options = range(pdfium.FPDFAnnot_GetOptionCount(form, note))
    chosen = [at for at in options if pdfium.FPDFAnnot_IsOptionSelected(form, note, at)]
    labels = ", ".join(_string(partial(pdfium.FPDFAnnot_GetOptionLabel, form, note, at)) for at in chosen)
    return labels or _string(partial(pdfium.FPDFAnnot_GetFormFieldValue, form, note)), False


def _fields(pdf: Any, page: Any) -> Iterator[tuple[Box, str, bool]]:
    for at in range(pdfium.FPDFPage_GetAnnotCount(page)):
        note, rect = pdfium.FPDFPage_GetAnnot(page, at), pdfium.FS_RECTF()
        value, is_tick = _value(pdf.formenv, note)
        pdfium.FPDFAnnot_GetRect(note, rect)
        pdfium.FPDFPage_CloseAnnot(note)
        if value.strip():
            (left, right), (bottom, top) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
            yield (left, bottom, right, top), " ".join(value.split()), is_tick


def _place(field: Box, is_tick: bool, letters: dict[int, Box], whole: str) -> int:
    """After the label to its left, or else the one above. A box to tick goes before a label that follows it closely."""
    left, bottom, right, top = field
    places = [(2.0 * _ABOVE**2, 0)]
    for at, (start, low, end, high) in letters.items():
        middle = (low + high) / 2
        if bottom <= middle <= top and end <= left + 2:
            places.append((left - end + (top - middle) / 10, at + 1))
        elif bottom <= middle <= top and is_tick and 0 <= start - right + 2 < 2 * (right - left):
            places.append((start - right - _ABOVE, at))
        elif middle > top and start < right and end > left:
            places.append((_ABOVE * (1 + (middle - top) // 8) - start / 100, at + 1))
    at = min(places)[1]
    while 0 < at < len(whole) and not (whole[at].isspace() or whole[at - 1].isspace()):
        at += 1
    return at


def with_values(pdf: Any, page: Any, text: Any) -> str:
    """The page's text. `init_forms` must have been called before the page was loaded."""
    if not (fields := list(_fields(pdf, page))):
        return str(text.get_text_range())
    whole = "".join(chr(pdfium.FPDFText_GetUnicode(text, at)) for at in range(text.count_chars()))
    letters = {at: text.get_charbox(at, loose=True) for at, letter in enumerate(whole) if not letter.isspace()}
    placed = [(_place(box, is_tick, letters, whole), -round(box[3] / 8), box[0], it) for box, it, is_tick in fields]
    for at, *_, value in sorted(placed, reverse=True):
        whole = f"{whole[:at]} {value} {whole[at:]}"
    return whole
