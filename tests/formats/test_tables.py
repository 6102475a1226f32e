import pytest

from mindframes_shared.domain.errors import InputError, LimitError
from mindframes_shared.formats import tables
from mindframes_shared.formats.tables import inert_cell, read_table


@pytest.mark.parametrize(
    "text",
    [
        "name,start_s\na,62.5\n",
        "\ufeffName;Start S\r\na;62,5\r\n;\r\n",
        'My log, Tuesday\n\nSTART-S, NAME\n"62,5", a\n\n',
        "name\tstart_s\n a \t1:02.5",
        "name|start_s\nname|start_s\na|0:01:02,5\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, tmp_path):
    (tmp_path / "log.csv").write_bytes(text.encode())
    (row,) = read_table(tmp_path / "log.csv", ["name", "start_s"])
    assert (row.text("name"), row.time_s("start_s"), row.text("absent")) == ("a", 62.5, "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_table_reads_the_same_in_any_encoding(encoding, tmp_path):
    (tmp_path / "log.csv").write_bytes("viewer\tnote\r\nJosé\tcafé crème\r\n".encode(encoding))
    (row,) = read_table(tmp_path / "log.csv", ["viewer"])
    assert (row.text("viewer"), row.text("note")) == ("José", "café crème")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "no header row with the columns start_s"),
        ("title\nstart_s,b\n\nsoon,2\n", "log, line 4: start_s is 'soon'"),
        ("start_s,b\nnan,2\n", "line 2: start_s is 'nan'"),
        ('start_s,b\n"1,234",2\n', "reads two ways"),
        ("start_s,b\n1,5,2\n", "more cells than columns"),
        ("start_s,b\n1:75,2\n", "line 2: '1:75' is not a time"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(text, message, tmp_path):
    (tmp_path / "upload").write_text(text)
    with pytest.raises(InputError, match=message):
        [row.time_s("start_s") for row in read_table(tmp_path / "upload", ["start_s"], "log")]


def test_a_column_is_found_under_its_own_name_before_its_other_names(tmp_path):
    (tmp_path / "log.csv").write_text("Start (s),begin,stop,finish\n1,2,3,4\n")
    aliases = {"start_s": ("begin",), "end_s": ("finish", "stop")}
    (row,) = read_table(tmp_path / "log.csv", ["start_s", "end_s"], aliases=aliases)
    assert (row.number("start_s"), row.number("end_s")) == (1, 4)


def test_a_table_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 10)
    (tmp_path / "log.csv").write_text("start_s\n1\n2\n3\n")
    with pytest.raises(LimitError):
        read_table(tmp_path / "log.csv", ["start_s"])


def test_text_cannot_become_a_formula():
    assert [inert_cell(text) for text in ("=1+1", " @a\tb\n", "-5", "go")] == ["'=1+1", "'@a b", "-5", "go"]
