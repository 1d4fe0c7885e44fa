import pytest

from kitfox_core.errors import KitfoxError
from kitfox_servers.reading.pdf import NO_TEXT, read_pdf


def pdf(*pages, trailer=""):
    """A PDF with these lines on each page."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for n, lines in enumerate(pages):
        stream = "BT /F 11 Tf 14 TL 50 750 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
        resources = "/MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {5 + 2 * n} 0 R >>")
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {trailer} >>\n%%EOF".encode()


def test_paragraphs_are_rejoined_and_pages_marked():
    first = ["Notice", "The harbour closes for repairs during the first week of Novem-", "ber, and boats must leave."]
    second = ["Owners who cannot move their boats should write to the office", "before then.", "Thank you."]
    document = read_pdf(pdf(first, second), "http://port.test/files/harbour%20notice.pdf")
    assert document.title == "harbour notice.pdf"
    assert [block.text for block in document.blocks] == [
        "Page 1",
        "Notice",
        "The harbour closes for repairs during the first week of November, and boats must leave.",
        "Page 2",
        "Owners who cannot move their boats should write to the office before then.",
        "Thank you.",
    ]


def test_a_pdf_without_text_says_so():
    assert [block.text for block in read_pdf(pdf([], []), "http://port.test/").blocks] == [NO_TEXT]


def test_a_broken_or_encrypted_pdf_is_an_error():
    for broken in (b"", b"%PDF-1.4 oops"):
        with pytest.raises(KitfoxError, match="damaged"):
            read_pdf(broken, "http://port.test/")
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /ID [<00> <00>]"
    with pytest.raises(KitfoxError, match="password"):
        read_pdf(pdf(["Secret"], trailer=lock), "http://port.test/")


def test_a_filled_form_has_its_values_beside_their_labels():
    fields = [
        "/FT /Tx /T (a) /V (Grey Petrel) /Rect [120 746 300 760]",
        "/FT /Btn /T (b) /V /Yes /AS /Yes /AP << /N << /Yes 5 0 R >> >> /Rect [36 733 47 744]",
        "/FT /Tx /T (c) /Ff 8192 /V (hunter2) /Rect [120 718 300 731]",
    ]
    data = pdf(["Boat:", "Insured", "Code:"]).replace(b"/Contents 5", b"/Annots [6 0 R 7 0 R 8 0 R] /Contents 5")
    data = data.replace(b"/Catalog", b"/Catalog /AcroForm << /Fields [6 0 R 7 0 R 8 0 R] >>")
    notes = "".join(f"{n} 0 obj\n<< /Subtype /Widget {it} >>\nendobj\n" for n, it in enumerate(fields, 6))
    blocks = read_pdf(data.replace(b"trailer", f"{notes}trailer".encode()), "http://port.test/").blocks
    assert [it.text for it in blocks[1:]] == ["Boat: Grey Petrel", "[x] Insured", "Code:"]
