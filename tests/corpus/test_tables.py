"""CSV, JSON, Parquet and workbooks, as people save them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from datetime import UTC, date, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from claimloop.corpus import json_stream, records
from claimloop.corpus.authors import join_authors, read_authors
from claimloop.corpus.source import Source, zstd
from claimloop.corpus.tables import read_table
from claimloop.errors import ClaimloopError

TABLE = 'id,text,author\n1,"Café prices, again",zoë\n2,It’s fine,max\n'
ROWS = [("1", "Café prices, again", "zoë"), ("2", "It’s fine", "max")]
OBJECTS = [dict(zip(("id", "text", "author"), row, strict=True)) for row in ROWS]
NAMES = {"id": "id", "author": "author"}


def cells(rows):
    return rows.select("doc_id", "text", "author").rows()


def zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("posts.csv", data)
    return packed.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return data.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        TABLE.encode("utf-8-sig"),
        TABLE.encode("utf-16"),
        TABLE.encode("cp1252"),
        TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        "id;text;author\n1;Café prices, again;zoë\n2;It’s fine;max\n",
        "id\ttext\tauthor\n1\tCafé prices, again\tzoë\n2\tIt’s fine\tmax",
        "sep=,\n" + TABLE,
        "Posts, October 2020\n\n" + TABLE,
        TABLE.replace("\n", "\n\n,,\n"),
        TABLE.replace("id,text", "ID,Text "),
        TABLE.replace("\n2", "\nid,text,author\n2"),
        gzip.compress(TABLE.encode()),
        bz2.compress(TABLE.encode()),
        lzma.compress(TABLE.encode()),
        zstd.compress(TABLE.encode()),
        zipped(TABLE),
    ],
    ids=lambda data: type(data).__name__,
)
@pytest.mark.parametrize("name", ["posts.csv", "posts.txt"])
def test_a_table_reads_the_same_however_it_was_saved(save, read, name, data):
    assert cells(read(save(name, data), **NAMES)) == ROWS


@pytest.mark.parametrize(
    ("text", "legacy"),
    [
        ("Zoë", "cp1252"),
        ("Городской совет решил закрыть старый мост на всю зиму", "cp1251"),
        ("市议会决定在整个冬天关闭这座旧桥，居民对此表示担忧。", "gb18030"),
        ("市議会は冬の間、古い橋を閉鎖することを決めました。", "cp932"),
        ("시의회는 겨울 내내 오래된 다리를 폐쇄하기로 결정했습니다", "cp949"),
    ],
)
def test_a_stray_byte_in_utf8_costs_one_character_and_code_pages_are_still_told(save, read, text, legacy):
    table = f"id,text\n1,{text}\n2,{text}\n"
    assert read(save("a.csv", table, b"3,Caf\xe9 au lait\n"))["text"].to_list() == [
        text,
        text,
        "Caf\ufffd au lait",
    ]
    assert read(save("a.csv", table, encoding=legacy))["text"].to_list() == [text, text]


@pytest.mark.parametrize(
    "contents",
    [
        OBJECTS,
        [OBJECTS],
        [json.dumps(OBJECTS, indent=2)],
        [json.dumps(item, indent=2) for item in OBJECTS],
        [OBJECTS[:1], OBJECTS[1:]],
        [{"about": {"tags": [{"name": "x"}]}, "result": {"posts": OBJECTS}, "count": 2}],
        [json.dumps(OBJECTS, ensure_ascii=False).encode("utf-16")],
    ],
)
def test_json_reads_the_same_in_any_layout(save, read, contents):
    assert cells(read(save("posts.json", *contents), **NAMES)) == ROWS


def test_long_ids_stay_text_beside_blank_cells(save, read):
    key = 1311853262681841664
    pl.DataFrame({"id": [key + 1, None], "text": ["a", "b"]}).write_parquet(parquet := save("a.parquet"))
    lines = save("a.jsonl", {"id": key + 1, "text": "a"}, {"id": None, "text": "b"})
    for path in (save("a.csv", f"id,text\n{key + 1},a\n,b\n"), lines, parquet):
        assert read(path, id="id")["doc_id"].to_list() == [str(key + 1), None]


@pytest.mark.parametrize("role", ["id", "author"])
@pytest.mark.parametrize("rounded", ["9.06e+17", "9,06E+17", "906000000000000000.0"])
def test_rounded_ids_are_named(save, read, role, rounded):
    with pytest.raises(ClaimloopError, match=r"column 'key' holds ids that were rounded.* such as 9"):
        read(save("a.csv", f"key;text\n{rounded};a\n{rounded};b\n"), **{role: "key"})


def test_the_first_quoted_comma_may_come_late(save, read):
    rows = read(save("a.csv", "id,text\n", *(f"{n},plain\n" for n in range(30_000)), 'x,"one, two"\n'))
    assert rows.height == 30_001
    assert rows.select("row", "text").row(-1) == (30_002, "one, two")


def test_the_first_accent_may_come_after_megabytes(save, read):
    assert read(save("a.csv", "text\n", f"{'plain ' * 1000}\n" * 1000, "café\n"))["text"][-1] == "café"


def test_a_single_column_is_never_cut(save, read):
    rows = read(save("a.csv", "text\nfirst; second\nthird, fourth\nfifth\n"))
    assert rows["text"].to_list() == ["first; second", "third, fourth", "fifth"]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ('2,"He said \\"no\\", twice",b', 'He said "no", twice'),
        ('2,"Never closed,b', '"Never closed'),
        ('2,A 12" record,b', 'A 12" record'),
    ],
)
def test_an_odd_quote_costs_no_later_row(save, read, line, text):
    rows = read(save("a.csv", f'id,text,author\n1,one,a\n{line}\n3,three,c\n4,"four",d\n'), **NAMES)
    assert rows["text"].to_list() == ["one", text, "three", "four"]


def test_two_stray_quotes_do_not_swallow_the_rows_between(save, read):
    rows = read(save("a.tsv", 'id\ttext\n1\t"Opens\n2\tbetween\n3\tcloses"\n'), id="id")
    assert rows["doc_id"].to_list() == ["1", "2", "3"]


def test_a_raw_line_break_is_excluded_with_its_lines(save, read):
    rows = read(save("a.tsv", "id\ttext\tauthor\n1\tone\ta\n2\tbroken\nhere\tb\n3\tthree\tc\n"), **NAMES)
    assert rows.select("row", "reason").rows() == [
        (2, None),
        (3, "malformed row"),
        (4, "malformed row"),
        (5, None),
    ]


def test_odd_texts_are_kept_or_have_a_reason(save, read):
    texts = ["a\0b", "x" * 2**20, " ", "=1+1", "<script>'; DROP TABLE", "y" * 10_000_001]
    rows = read(save("a.csv", "id,text\n", *(f"{n},{text}\n" for n, text in enumerate(texts))))
    assert rows["text"].to_list() == texts
    assert rows["reason"].to_list() == [None, None, "empty text", None, None, "text too long"]


@given(
    st.lists(st.text(st.sampled_from('ab é,;\t"\n'), min_size=1).map("so {}".format), min_size=1, max_size=8)
)
def test_any_well_formed_csv_comes_back_as_written(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([("id", "text", "n"), *((n, text, n) for n, text in enumerate(texts))])
    assert read_table(path, ["id", "text"])["text"].to_list() == [text.strip() for text in texts]


@given(
    st.lists(
        st.dictionaries(st.text(max_size=3), st.text() | st.none() | st.lists(st.booleans())), max_size=6
    ),
    st.integers(1, 40),
    st.sampled_from([None, 2]),
)
def test_json_is_the_same_wherever_a_read_ends(tmp_path_factory, items, chars, indent):
    path = tmp_path_factory.getbasetemp() / "written.json"
    path.write_text(json.dumps({"before": [1.5, {"a": []}], "items": items}, indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_READ_CHARS", chars)
        assert list(json_stream.items(Source(path), ["items"])) == items


def test_nested_fields_can_be_named(save, read):
    item = {"post": {"body": "Hello"}, "by": {"name": "ann", "place": {"city": "Leeds"}}}
    pl.DataFrame([item]).write_parquet(parquet := save("a.parquet"))
    for path in (save("a.jsonl", item), parquet):
        rows = read(path, text="post.body", author="by.name", keep=["by.place.city"])
        assert rows.select("text", "author", "by.place.city").rows() == [("Hello", "ann", "Leeds")]


def test_a_truncated_text_gives_way_to_the_nested_one(save, read):
    rows = read(
        save("a.jsonl", {"text": "Cut…", "extended_tweet": {"full_text": "Cut no more"}}, {"text": "Short"})
    )
    assert rows["text"].to_list() == ["Cut no more", "Short"]


def test_a_broken_json_line_costs_only_itself(save, read):
    rows = read(
        save("a.jsonl", {"text": "a"}, '{"text": \n', '{"text": "\\ud83d", "n": NaN}\n', '{"text": "cu')
    )
    assert rows["reason"].to_list() == [None, "malformed row", None, "malformed row"]


def test_batches_do_not_show_in_the_rows(save, read, monkeypatch):
    items = [{"text": f"line\n{n}", **({"late": "x"} if n == 6 else {})} for n in range(7)]
    pl.DataFrame(items).write_csv(table := save("a.csv"))
    paths = [table, save("a.jsonl", *items), save("a.json", items)]
    whole = [read(path, keep=["late"]) for path in paths]
    monkeypatch.setattr(records, "BATCH_ROWS", 2)
    assert [read(path, keep=["late"]).rows() for path in paths] == [rows.rows() for rows in whole]
    assert whole[1]["late"].to_list() == [None] * 6 + ["x"]


def test_a_workbook_gives_every_sheet_that_has_the_columns(save, read):
    header = ["ID", "Text", "Date"]
    data = workbook(
        notes=[["About this export"]],
        first=[[], ["Posts"], [], header, [1, "one", datetime(2020, 10, 1, 14, 3)]],
        second=[header, [2.0, "two", date(2020, 10, 2)], [], ["x3", 42, "3 Oct 2020"]],
    )
    assert read(save("a.xlsx", data), id="id", time="date").select(
        "row", "doc_id", "text", "time"
    ).rows() == [
        (5, "1", "one", datetime(2020, 10, 1, 14, 3, tzinfo=UTC)),
        (7, "2", "two", datetime(2020, 10, 2, tzinfo=UTC)),
        (9, "x3", "42", datetime(2020, 10, 3, tzinfo=UTC)),
    ]


def test_a_workbook_that_rounded_its_ids_is_refused(save, read):
    with pytest.raises(ClaimloopError, match="rounded"):
        read(save("a.xlsx", workbook(posts=[["id", "text"], [1311853262681841664, "a"]])), id="id")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", "id,txt\n1,a\n", "no column 'text'. Did you mean 'txt'"),
        ("a.txt", "id\ttxt\n1\ta\n2\tb\n", "no column 'text'"),
        ("a.jsonl", '{"texts": "a"}\n', "no column 'text'. Did you mean 'texts'"),
        ("a.csv", "text,Text \na,b\n".replace("text", "TEXT"), "2 columns called 'text'"),
        ("a.csv", "", "is empty"),
        ("a.csv.gz", gzip.compress(TABLE.encode())[:-12], "damaged or cut off"),
        ("a.json", json.dumps(OBJECTS, indent=1)[:-20], "not JSON at line 10"),
        ("a.json", json.dumps(OBJECTS)[:-1], "damaged or cut off"),
        ("a.json", '{"id": {"0": 1}, "text": {"0": "a"}}', "orient='records'"),
        ("a.parquet", "PAR1 and nothing more", "damaged or cut off"),
        ("a.xlsx", workbook(posts=[["text"], ["a"]])[:-200], "damaged or cut off"),
        ("a.pdf", "%PDF-1.7", "no format that can be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_named_with_its_fault(save, read, name, data, message):
    with pytest.raises(ClaimloopError, match=f"{name}.*{message}"):
        read(save(name, data))


def test_authors_join_on_their_key_and_never_multiply_documents(save):
    authors = read_authors(save("a.csv", "User ID;party;text\n7.0;Green;x\n7;Green;x\n"), "user_id")
    joined = join_authors(pl.DataFrame({"author": ["7", "8", None], "text": list("abc")}), authors)
    assert joined.columns == ["author", "text", "party", "author_text"]
    assert joined["party"].to_list() == ["Green", None, None]
    with pytest.raises(ClaimloopError, match="different things about key '7', in rows 2, 3"):
        read_authors(save("b.csv", "key,party\n7,Green\n7,Red\n"), "key")


def test_an_accent_is_one_name_however_it_is_spelled(save, read):
    rows = read(
        save("a.csv", "text,author,state\na,zoë,Québec\nb,zoe\u0308,Que\u0301bec\n"),
        author="author",
        keep=["state"],
    )
    joined = join_authors(rows, read_authors(save("b.csv", "key,party\nzoe\u0308,Ve\u0301rt\n"), "key"))
    assert joined.select("author", "state", "party").rows() == [("zoë", "Québec", "Vért")] * 2


def test_a_side_table_with_a_broken_row_is_refused(save):
    with pytest.raises(ClaimloopError, match="row 3 is malformed"):
        read_table(save("a.csv", "id,claim,answer\n1,a,yes\n2,yes\n3,a,no\n"), ["id", "claim", "answer"])
