"""The parameter file, as a node or a gateway reads it.

    "EIPR", format (uint32), length of the header (uint32), header (JSON), arrays (float32), CRC-32 (uint32)

Numbers are little-endian. The header holds `version`, `method`, `series` (a node, a quantity and a period in
seconds for each) and `arrays` (a name, rows and columns for each, in the order stored).
"""

import json
import struct
from binascii import crc32

from .arrays import np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .arrays import Array

MAGIC, FORMAT = b"EIPR", 1
MAX_BYTES = 128 << 20  # about 13,000 series
MAX_HEADER = 8 << 20
LARGEST = 1e20  # no learned number comes near it, and a product of two stays finite in float64
_CHUNK = 256  # numbers unpacked at a time where there is no float32 array


class BadParameters(ValueError):
    """The message says what is wrong."""


def _require(condition: object, reason: str) -> None:
    if not condition:
        raise BadParameters(reason)


def _is_row(row: "Any", kinds: "tuple[Any, ...]") -> bool:
    return isinstance(row, list) and len(row) == len(kinds) and all(map(isinstance, row, kinds))


class Parameters:
    """Checks the frame and the header. Each array is checked when it is asked for."""

    def __init__(self, data: bytes) -> None:
        _require(len(data) <= MAX_BYTES, f"they are over {MAX_BYTES >> 20} MiB")
        _require(data[:4] == MAGIC[: len(data)], "they are not edge-impute's parameters")
        _require(len(data) >= 16, "they are cut short")
        file_format, length = struct.unpack("<II", data[4:12])
        _require(file_format == FORMAT, f"they are in format {file_format}, which needs a later release")
        self.data, view = data, memoryview(data)
        sound = crc32(view[:-4]) == struct.unpack("<I", data[-4:])[0]
        _require(sound, "they are cut short or damaged: the checksum is wrong")
        _require(length <= MAX_HEADER, f"their header is over {MAX_HEADER >> 20} MiB")
        try:
            header = json.loads(data[12 : 12 + length].decode())
            self.version, self.method, series, arrays = (
                header[key] for key in ("version", "method", "series", "arrays")
            )
            sound = all(_is_row(each, (str, str, (int, float))) and 1e-3 <= each[2] < 1e9 for each in series)
            sound = sound and all(_is_row(each, (str, int, int)) and min(each[1:]) > 0 for each in arrays)
            sound = sound and isinstance(self.version, int) and 0 < self.version < 1 << 62
        except (ValueError, KeyError, TypeError, RuntimeError):
            sound = False
        _require(sound and isinstance(self.method, str), "their header is not understood")
        self.rows = {(node, quantity): row for row, (node, quantity, _) in enumerate(series)}
        self.periods = [each[2] for each in series]
        _require(0 < len(self.rows) == len(series), "they name no series, or one twice")
        self.shapes, self._starts, start = {}, {}, 12 + length
        for name, rows, columns in arrays:
            self.shapes[name], self._starts[name] = (rows, columns), start
            start += 4 * rows * columns
        _require(start + 4 == len(data), "their arrays have the wrong shape for their size")

    def array(
        self, name: str, rows: int, columns: int, least: float = -LARGEST, most: float = LARGEST
    ) -> "Array":
        """It must have this shape, and lie within these bounds."""
        _require(self.shapes.get(name) == (rows, columns), f"{name} has the wrong shape, or is absent")
        start, count = self._starts[name], rows * columns
        if hasattr(np, "float32"):
            values = np.frombuffer(self.data, "<f4", count, start)
        else:
            values = np.zeros(count)
            for at in range(0, count, _CHUNK):
                size = min(_CHUNK, count - at)
                values[at : at + size] = np.array(struct.unpack_from(f"<{size}f", self.data, start + 4 * at))
        _require(np.all(np.isfinite(values)), f"{name} holds a number that is not finite")
        _require(least <= np.min(values) and np.max(values) <= most, f"{name} holds a number out of range")
        return values.reshape((rows, columns))
