"""Word 97-2003. anydoc knows that a text is struck through, but not that it is hidden."""

import struct
from io import BytesIO

from olefile import OleFileIO

_PAGE_BYTES = 512
_HIDDEN, _DELETED, _STRUCK = b"\x3c\x08", b"\x00\x08", b"\x37\x08"
"""sprmCFVanish, sprmCFRMarkDel and sprmCFStrike, in Microsoft's specification MS-DOC."""
_OPERAND_BYTES = [1, 1, 2, 4, 2, 2, 0, 3]


def with_hidden_text_struck(data: bytes) -> bytes:
    with OleFileIO(copy := BytesIO(data), write_mode=True) as file:
        if not file.exists("WordDocument"):
            return data
        document = bytearray(file.openstream("WordDocument").read())
        (flags,) = struct.unpack_from("<H", document, 0x0A)
        if flags & 0x100 or not file.exists(name := "1Table" if flags & 0x200 else "0Table"):
            return data  # it has a password, or is from Word 95
        table = bytearray(file.openstream(name).read())
        start, size = struct.unpack_from("<II", document, 0xFA)  # the list of pages of formats
        for (page,) in struct.iter_unpack("<I", table[start + size // 2 + 2 : start + size]):
            _strike_page(document, page * _PAGE_BYTES)
        start, size = struct.unpack_from("<II", document, 0xA2)  # the styles
        for is_on in (b"\x01", b"\x81"):
            styles = table[start : start + size]
            table[start : start + size] = styles.replace(_HIDDEN + is_on, _STRUCK + is_on)
        file.write_stream("WordDocument", bytes(document))
        file.write_stream(name, bytes(table))
        return copy.getvalue()


def _strike_page(document: bytearray, page: int) -> None:
    runs = document[page + _PAGE_BYTES - 1]
    offsets = page + 4 * (runs + 1)
    for offset in set(document[offsets : offsets + runs]) - {0}:
        position = page + 2 * offset + 1
        end = position + document[position - 1]
        while position + 2 < end:
            name, operand = document[position : position + 2], document[position + 2]
            if name in (_HIDDEN, _DELETED) and operand in (0x01, 0x81):
                document[position : position + 3] = _STRUCK + b"\x01"
            elif name == _STRUCK and not operand:
                document[position : position + 2] = _HIDDEN  # or it would undo the others
            position += 2 + (_OPERAND_BYTES[name[1] >> 5] or operand + 1)
