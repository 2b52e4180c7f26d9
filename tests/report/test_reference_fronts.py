import pytest

from rllib_pareto.pareto import Front
from rllib_pareto.pareto.files import read_points
from rllib_pareto.pareto.tables import write_csv


def read(tmp_path, text, objectives=("a", "b")):
    (tmp_path / "front.csv").write_text(text, encoding="utf-8")
    return read_points(tmp_path / "front.csv", objectives).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "# b a\n-1 1\n-3 2.5\n",
        "b (steps),A [kg]\n-1,1\n-3,2.5\n",
        "b (steps) a\n-1 1\n-3 2.5\n",
        "# b (steps), a\n-1,1\n-3,2.5\n",
        "first,second\n1,-1\n2.5,-3\n",
        "#made by hand, on Monday\na,b\n1,-1\n# between\n2.5,-3\n",
        "Known front\n\nb;note;a\n\N{MINUS SIGN}1;x;1\n\N{FULLWIDTH HYPHEN-MINUS}3;y;2,5\n",
    ],
)
def test_a_front_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == [[1, -1], [2.5, -3]]


@pytest.mark.parametrize("cell", ["#DIV/0!", "#N/A", "####", "nan", ""])
def test_a_row_without_its_number_is_named_and_not_dropped(tmp_path, cell):
    with pytest.raises(ValueError, match="line 3"):
        read(tmp_path, f"a,b\n1,-1\n{cell},-2\n3,-3\n")


@pytest.mark.parametrize("names", [["treasure", "time"], ["=x", "-y"], ["cost (EUR)", "cost (days)"]])
@pytest.mark.parametrize("labels", [None, ["a run, resumed", ""]])
def test_our_own_tables_read_back(tmp_path, names, labels):
    front = Front([(1, -1), (2.5, -3)], names, labels=labels)
    swapped = [[-1, 1], [-3, 2.5]]
    assert read(tmp_path, front.to_dataframe().to_string(), names[::-1]) == swapped
    assert read(tmp_path, repr(front), names[::-1]) == swapped
    write_csv(front.to_dataframe(), tmp_path / "own.csv")
    assert read_points(tmp_path / "own.csv", names[::-1]).tolist() == swapped


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1\n1.0,-1.0\n", "could be a point or the header"),
        ("steps,treasure\n-1,1\n", "'treasure' in the column for 'time'"),
        ("Total time,Gold\n-1,1\n", "'Total time' in the column for 'treasure'"),
        ("treasure time\n0 1 -1\n", "line 2 has 3 cells"),
        ("treasure,time\n1,-1\n2,5,-3\n3,-5\n", "line 3 has 3 cells"),
        ("treasure,time,time\n1,-1,-2\n", "once"),
    ],
)
def test_an_ambiguous_table_is_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text, ["treasure", "time"])


def test_a_header_settles_that_0_1_is_a_point(tmp_path):
    assert read(tmp_path, "a,b\n0,1\n") == read(tmp_path, "x,y\n0,1\n") == [[0, 1]]
