"""Uploads, limits and damaged input."""

import io
import json
import tempfile
import zipfile
from pathlib import Path

import pytest

import bodiag
from bodiag import InputError
from bodiag.formats import limits, load_upload
from tests.formats import fuzzing
from tests.formats.runs import contents

FIXTURES = Path(__file__).parent / "fixtures"
TABLE = b"x,loss\n0.1,0.5\n0.2,0.4\n0.4,0.6\n"


@pytest.fixture(autouse=True)
def nothing_is_left_on_disk(tmp_path, monkeypatch):
    (scratch := tmp_path / "outer" / "scratch").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield
    assert list(scratch.parent.rglob("*")) == [scratch]


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return {"run.zip": packed.getvalue()}


@pytest.mark.parametrize("name", ["keras_tuner-1.4.8", "hpbandster-0.7.4"])
def test_a_folder_opens_however_it_is_uploaded(name):
    folder = FIXTURES / name
    bare = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*.json")}
    inside = {f"my run/{name}": data for name, data in bare.items()}
    windows = {name.replace("/", "\\"): data for name, data in inside.items()}
    litter = {"__MACOSX/my run/._oracle.json": b"\0", "my run/weights.pkl": b"\x80\x04"}
    for files in (bare, inside, windows, zipped(inside | litter)):
        assert contents(load_upload(files), ["name"]) == contents(bodiag.load(folder), ["name"])


def test_half_of_a_folder_asks_for_the_rest():
    with pytest.raises(InputError, match=r"both configs\.json and results\.json"):
        load_upload({"results.json": (FIXTURES / "hpbandster-0.7.4" / "results.json").read_bytes()})


@pytest.mark.parametrize("name", ["../run.csv", "a/../../run.csv", "..\\run.csv"])
def test_a_name_cannot_leave_the_folder(name):
    for files in ({name: TABLE}, zipped({name: TABLE})):
        with pytest.raises(InputError, match="inside the run's folder"):
            load_upload(files)


def test_an_absolute_name_is_only_a_name(tmp_path):
    assert len(load_upload({str(tmp_path / "outer" / "run.csv"): TABLE})) == 3


def test_messages_name_the_upload_and_not_where_it_was_put(tmp_path):
    with pytest.raises(InputError) as refused:
        load_upload({"run.jsonl": b'{"a": 1}\n{"a"\n{"a": 2}\n'})
    assert "run.jsonl" in str(refused.value)
    assert str(tmp_path) not in str(refused.value)


def test_a_workbook_is_told_from_a_zip_of_a_run():
    with pytest.raises(InputError, match="no workbook"):
        load_upload(zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}))


SPARSE = "\n".join(json.dumps({"loss": 1, f"x{i}": 1}) for i in range(50)).encode()


@pytest.mark.parametrize(
    ("limit", "value", "files", "message"),
    [
        ("MAX_UPLOAD_BYTES", 2**20, {"a.csv": TABLE * 40_000}, "1 MB"),
        ("MAX_FILE_BYTES", 2**20, {"a.csv": TABLE * 40_000}, "1 MB"),
        ("MAX_UNPACKED_BYTES", 2**20, zipped({"a.csv": b"0" * 2**21}), "1 MB"),
        ("MAX_FILES", 2, zipped(dict.fromkeys("abc", "")), "2 files"),
        ("MAX_TRIALS", 2, {"a.csv": TABLE}, "2 trials"),
        ("MAX_TRIALS", 2, {"a.db": (FIXTURES / "optuna-5.1.0.db").read_bytes()}, "2 trials"),
        ("MAX_COLUMNS", 20, {"a.jsonl": SPARSE}, "20 columns"),
        ("MAX_CELLS", 999, {"a.jsonl": SPARSE}, "999 cells"),
        ("MAX_NESTING", 32, {"a.json": b'[{"loss": 1, "x": ' + b"[" * 40 + b"]" * 40 + b"}]"}, "32 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_refused(monkeypatch, limit, value, files, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"more than {message}"):
        load_upload(files)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "bodiag"])
def test_a_small_file_cannot_claim_a_huge_table(kind):
    header = ",".join(f"x{i}" for i in range(5000))
    lines = (json.dumps({"loss": 1, f"x{i}": 1}) for i in range(5000))
    text = f"loss,{header}\n" + "1,2\n" * 5000 if kind == "csv" else "\n".join(lines)
    if kind == "bodiag":
        trials = (json.dumps({"value": 1, "config": {}, "metrics": {f"x{i}": 1}}) for i in range(5000))
        text = "\n".join(['{"format": "bodiag", "version": 2, "direction": "minimize"}', *trials])
    with pytest.raises(InputError, match="nearly all empty"):
        load_upload({f"a.{kind}": text.encode()})


def test_endless_nesting_is_refused():
    with pytest.raises(InputError, match="nested too deeply"):
        load_upload({"a.json": b"[" * 100_000})


@pytest.mark.parametrize("source", [None, 5, [], [1, 2], {}, "", "a\0b"])
def test_what_is_no_source_is_refused(source):
    with pytest.raises(InputError):
        bodiag.load(source)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_damaged_files_give_a_run_or_a_message():
    opened = [fuzzing.try_one(seed) for seed in range(300)]
    assert 0.2 < sum(opened) / len(opened) < 0.8  # otherwise the damage tests only one of the two


STRAY_CELLS = {
    "xlsx": (b"</sheetData>", b'<row r="900000"><c r="CA900000"><v>1</v></c></row>'),
    "ods": (
        b"</table:table>",
        b'<table:table-row table:number-rows-repeated="900000"><table:table-cell/></table:table-row><table:table-row>'
        b'<table:table-cell table:number-columns-repeated="80"/>'
        b'<table:table-cell office:value-type="float" office:value="1"/></table:table-row>',
    ),
}


def workbook_with(kind, cells):
    end = STRAY_CELLS[kind][0]
    with zipfile.ZipFile(FIXTURES / f"libreoffice.{kind}") as book, zipfile.ZipFile(data := io.BytesIO(), "w") as copy:
        for name in book.namelist():
            copy.writestr(name, book.read(name).replace(end, cells + end))
    return {"book": data.getvalue()}


@pytest.mark.parametrize("kind", STRAY_CELLS)
def test_a_cell_in_a_sheets_far_corner_is_refused_before_the_sheet_is_opened(kind, monkeypatch):
    cells = STRAY_CELLS[kind][1]
    empty = cells.replace(b"><v>1</v></c>", b"/>").replace(b' office:value-type="float" office:value="1"', b"")
    assert len(load_upload(workbook_with(kind, empty))) == 12
    monkeypatch.setattr("python_calamine.CalamineWorkbook", None)
    with pytest.raises(InputError, match="stray cell"):
        load_upload(workbook_with(kind, cells))
