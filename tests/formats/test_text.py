import pytest

from spectax.formats.text import decode
from spectax.model.errors import InputError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_taken_for_windows_1252(encoding):
    text = '{"command": "骨矩霖僚骨矩霖僚骨矩", "unit": "µs"}\n'
    assert decode(text.encode(encoding)) == text


def test_windows_1252():
    assert decode("5 µs, café\n".encode("cp1252")) == "5 µs, café\n"


@pytest.mark.parametrize(
    "data",
    [
        "“read”: 5 µs\n".encode() * 3 + "”".encode()[:2],
        "Prüfung,5 µs\n".encode("cp850"),
        b"5 \x81 \xb5s",
    ],
    ids=["cut-off UTF-8", "another code page", "a stray byte"],
)
def test_no_other_encoding_is_guessed(data):
    with pytest.raises(InputError):
        decode(data)


def test_big_endian_utf_16_and_nothing_at_all():
    assert decode("\ufeff5 µs\n".encode("utf-16-be")) == "5 µs\n"
    assert decode(b"") == ""
