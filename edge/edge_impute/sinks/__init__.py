"""Where records go. One file a format; `file` does the writing."""

from .csv_rows import CsvRows
from .file import FileSink, RowFormat
from .json_rows import JsonRows

ROW_FORMATS: dict[str, type[RowFormat]] = {"csv": CsvRows, "jsonl": JsonRows}


def open_sink(target: str, format_name: str | None = None) -> FileSink:
    """`target` is a path, or `-` for standard output. Without a format, its ending decides."""
    by_ending = "jsonl" if target.lower().endswith((".jsonl", ".ndjson", ".json")) else "csv"
    return FileSink(target, ROW_FORMATS[format_name or by_ending]())
