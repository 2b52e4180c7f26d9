import pytest

from rllib_pareto.pareto.files import read_points


def read(tmp_path, text):
    (tmp_path / "front.csv").write_text(text, encoding="utf-8")
    return read_points(tmp_path / "front.csv", ["a", "b"]).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "# b a\n-1 1\n-3 2.5\n",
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
