"""The child process of arrow_reader.cc, which carries this text and runs it with `python3 -c`.

Standard input is a file in the format that the argument names. Standard output gets messages, each
of which starts with its `Message`. A word is this machine's int64, and a text is a word for its
length and then UTF-8.

    HEADING  the rows (0 if not known), the columns, and each column's `Trait`s and name
    BATCH    the rows, and then for each column its float64 values, with NaN for a null;
             or else rows + 1 offsets and the bytes from the first to the last of them
    END      nothing. Without it, the table is not whole
    FAILURE  a text for the user
"""

import enum
import mmap
import os
import select
import signal
import struct
import sys
import threading
from collections.abc import Iterator
from typing import Any, NoReturn

MOST_BATCH_ROWS = 8192  # As in batches.h.
MOST_BATCH_CELLS = 1 << 19
END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
FORMAT = sys.argv[1]


class Message(enum.IntEnum):
    HEADING = 1
    BATCH = 2
    END = 3
    FAILURE = 4


class Trait(enum.IntFlag):
    CATEGORIES = 1
    NUMBERS = 2
    FLOAT64 = 4


def words(*values: int) -> bytes:
    return struct.pack(f"={len(values)}q", *values)


def text(string: str) -> bytes:
    encoded = string.encode(errors="replace")
    return words(len(encoded)) + encoded


def send(message: Message, *parts: Any) -> None:
    sys.stdout.buffer.writelines([words(message), *parts])
    sys.stdout.buffer.flush()


def fail(reason: str) -> NoReturn:
    send(Message.FAILURE, text(reason))
    sys.exit(1)


def exit_with_parent() -> None:
    """The parent holds the pipe's other end, which closes however the parent ends."""
    pipe = select.poll()
    pipe.register(sys.stdout, 0)
    pipe.poll()
    os._exit(1)


class WithoutFrames:
    """pyarrow imports these two if it can, which takes longer than reading most files."""

    def find_spec(self, name: str, *_: Any) -> None:
        if name in ("numpy", "pandas"):
            raise ModuleNotFoundError(f"this pyarrow depends on {name}", name=name)


signal.signal(signal.SIGPIPE, signal.SIG_DFL)
threading.Thread(target=exit_with_parent, daemon=True).start()
sys.meta_path.insert(0, WithoutFrames())
os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # Its default reserves a gigabyte.
try:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq
except ImportError as error:
    fail(
        f"reading this {FORMAT} needs pyarrow 18 or later, which {sys.executable} cannot import "
        f"({error}); install it with pip install pyarrow"
    )


def batch_rows(schema: Any) -> int:
    return max(16, min(MOST_BATCH_CELLS // max(len(schema), 1), MOST_BATCH_ROWS))


def stream_batches(data: Any, source: Any, reader: Any) -> Iterator[Any]:
    """pyarrow takes a stream that is cut between two batches for a whole one."""
    end = source.tell()
    for batch in reader:
        end = source.tell()
        yield batch
    if data[source.tell() :]:
        fail("more data follows the Arrow stream; save one table in each file")
    if source.tell() == end or data[-len(END_OF_STREAM) :] != END_OF_STREAM:
        raise EOFError("it has no end marker")


def open_table(data: Any) -> tuple[Any, Iterator[Any], int | None]:
    """The schema, the batches, and the number of rows if the file states it."""
    source = pa.BufferReader(pa.py_buffer(data))
    if FORMAT == "Parquet file":
        # In nanoseconds, Spark's timestamps would wrap round after the year 2262.
        file = pq.ParquetFile(
            source,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",
            page_checksum_verification=True,
        )
        batches = file.iter_batches(batch_rows(file.schema_arrow), use_threads=False)
        return file.schema_arrow, batches, file.metadata.num_rows
    options = pa.ipc.IpcReadOptions(use_threads=False)
    if FORMAT == "Arrow file":
        file = pa.ipc.open_file(source, options=options)
        return file.schema, map(file.get_batch, range(file.num_record_batches)), None
    reader = pa.ipc.open_stream(source, options=options)
    return reader.schema, stream_batches(data, source, reader), None


def value_type(kind: Any) -> Any:
    if pa.types.is_dictionary(kind):
        return value_type(kind.value_type)
    if isinstance(kind, pa.BaseExtensionType) and kind != pa.uuid():
        return value_type(kind.storage_type)
    return kind


def traits(field: Any, pandas_categories: set[str]) -> Trait:
    kind, types = value_type(field.type), pa.types
    is_unordered = types.is_dictionary(field.type) and not field.type.ordered
    found = Trait.CATEGORIES if is_unordered or field.name in pandas_categories else Trait(0)
    if types.is_float64(kind) or types.is_duration(kind):
        return found | Trait.NUMBERS | Trait.FLOAT64
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        return found | Trait.NUMBERS
    others = (pa.null(), pa.bool_(), pa.string(), pa.large_string(), pa.string_view(), pa.uuid())
    if kind in others or (types.is_temporal(kind) and not types.is_interval(kind)):
        return found
    fail(
        f'column "{field.name}" has the type {kind}, but a cell must be one number, text, boolean, '
        "date or time; save the table without that column, or convert it to plain columns"
    )


def plain(array: Any) -> Any:
    """As float64, or as the text that a CSV file would hold, which loses no digit of a code."""
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return plain(array.dictionary).take(array.indices)
    if kind == pa.uuid():
        return pa.array([code and str(code) for code in array.to_pylist()], pa.large_string())
    if isinstance(kind, pa.BaseExtensionType):
        return plain(array.storage)
    if types.is_float64(kind):
        return array
    if types.is_duration(kind):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return pc.divide(array.view(pa.int64()).cast(pa.float64(), safe=False), per_second)
    has_zone = types.is_timestamp(kind) and kind.tz is not None
    # What is stored is UTC, whatever the zone.
    spelt = (array.view(pa.timestamp(kind.unit)) if has_zone else array).cast(pa.large_string())
    if types.is_timestamp(kind) or types.is_time(kind):
        spelt = pc.replace_substring_regex(spelt, r"\.0+$", "")
    if has_zone:
        return pc.replace_substring_regex(spelt, r"(\d)$", r"\1+00:00")
    return pc.ascii_capitalize(spelt) if types.is_boolean(kind) else spelt


def buffers(array: Any) -> list[Any]:
    is_float64 = pa.types.is_float64(array.type)
    array = array.fill_null(float("nan") if is_float64 else "")
    first, rows = array.offset, len(array)
    if is_float64:
        return [array.buffers()[1].slice(8 * first, 8 * rows)]
    _, offsets, characters = array.buffers()
    ends = memoryview(offsets.slice(8 * first, 8 * (rows + 1))).cast("q")
    return [ends, memoryview(characters or b"")[ends[0] : ends[-1]]]


def column_order(names: list[str], index: list[Any]) -> list[int]:
    """pandas stores its index last. It goes first, as in to_csv, or is left out if unnamed."""
    leading = [names.index(name) for name in index if name in names]
    named = [place for place in leading if not names[place].startswith("__index_level_")]
    return named + [place for place in range(len(names)) if place not in leading]


def named_range(index: list[Any], names: list[str], data: Any) -> tuple[str, range] | None:
    """An index such as id = 1, 2, 3 is stored as its ends, which go stale if rows are dropped."""
    for level in index:
        if isinstance(level, dict) and level["name"] is not None and level["name"] not in names:
            values = range(level["start"], level["stop"], level["step"])
            _, batches, rows = open_table(data)
            if len(values) == (rows or sum(batch.num_rows for batch in batches)):
                return str(level["name"]), values
    return None


def send_table(data: Any) -> None:
    schema, batches, stated_rows = open_table(data)
    pandas = schema.pandas_metadata or {}
    # Parquet itself remembers only the categories that are text.
    categories = {
        column["field_name"]
        for column in pandas.get("columns", [])
        if column["pandas_type"] == "categorical" and not column["metadata"]["ordered"]
    }
    index = pandas.get("index_columns", [])
    order, counter = column_order(schema.names, index), named_range(index, schema.names, data)
    fields = [pa.field(counter[0], pa.int64())] if counter else []
    fields += [schema.field(place) for place in order]
    heading = [words(traits(field, categories)) + text(field.name) for field in fields]
    send(Message.HEADING, words(stated_rows or 0, len(fields)), *heading)

    rows, step = 0, batch_rows(schema)
    for batch in batches:
        batch.validate(full=True)
        for start in range(0, batch.num_rows, step):
            part = batch.slice(start, step)
            arrays = [pa.array(counter[1][rows : rows + len(part)], pa.int64())] if counter else []
            arrays += [part.column(place) for place in order]
            cells = [buffer for array in arrays for buffer in buffers(plain(array))]
            send(Message.BATCH, words(len(part)), *cells)
            rows += len(part)
    if stated_rows not in (None, rows):
        raise EOFError(f"it has {rows:,} of its {stated_rows:,} rows")
    send(Message.END)


try:
    send_table(mmap.mmap(sys.stdin.fileno(), 0, access=mmap.ACCESS_READ))
except MemoryError:
    fail(f"there is not enough memory to read the {FORMAT}; save it in smaller batches")
except (EOFError, OSError, ValueError) as error:
    fail(f"the {FORMAT} is damaged or cut short ({str(error).strip()})")
except Exception as error:
    fail(f"pyarrow {pa.__version__} cannot read this {FORMAT} ({error!r})")
