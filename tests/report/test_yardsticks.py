import io
import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from rllib_pareto import Front, compare
from tests.report.runs import logged


@pytest.fixture
def ours(tmp_path):
    """Two seeds, with the hypervolumes 20 and 22."""
    for seed, width in enumerate([10, 11]):
        halved = {"discounted": [[width / 2, 1]], "gamma": 0.5}
        logged(tmp_path / f"runs/A_{seed}", {10: [[width, 2]]}, pareto=halved, seed=seed)
    return tmp_path / "runs"


def test_outside_fronts_come_in_every_form(ours, tmp_path):
    (tmp_path / "theirs.csv").write_text("b,a\n1,3\n2,1\n")
    points = [[3, 1], [1, 2]]  # their hypervolume is 4, and they get 3 for the weights (1, 0)
    one = [points, np.array(points), Front(points), tmp_path / "theirs.csv", str(tmp_path / "theirs.csv")]
    one.append(pd.DataFrame({"b": [1, 2], "a": [3, 1]}))
    others = {f"form {i}": form for i, form in enumerate(one)} | {
        "seeds": one,
        "cube": np.array([points] * 2),
    }
    comparison = compare(ours, others=others, weights=[1, 0], reference_front=[[12, 2]])
    table = comparison.table.set_index("group")
    assert table["runs"].tolist() == [2, 1, 1, 1, 1, 1, 1, 6, 2]
    figures = table[["hypervolume", "expected_utility", "maximum_utility_loss"]].to_numpy().tolist()
    assert figures == [[21, 10.5, 1.5]] + [[4, 3, 9]] * 8
    assert comparison.summary()["env_steps"].tolist()[:2] == ["10 ± 0", "n/a"]
    assert "cube are taken as given" in comparison.caption
    assert "the weights [1.0, 0.0]" in comparison.caption


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ([[[1, 1]]], "needs a name"),
        ({"A": [[1, 1]]}, "Rename"),
        ({"B": [[1, 1, 1]]}, "B has 3 objectives"),
        ({"B": [[1, 1], [1]]}, "B must be rows of numbers"),
        ({"B": []}, "B must have the shape"),
        ({"B": np.zeros((0, 2))}, "no points"),
        ({"B": Front([[1, 2]], ["b", "a"])}, "in the order"),
        ({"B": [[5, 1]]}, "seems to list discounted returns"),
    ],
)
def test_outside_fronts_that_would_mislead_are_refused(ours, others, message):
    with pytest.raises(ValueError, match=message):
        compare(ours, others=others)


def test_discounted_figures_use_the_discounted_returns_of_fronts_that_have_both(ours, tmp_path):
    both = Front([[8, 8]], ["a", "b"], discounted=[[3, 2]])
    (tmp_path / "both.json").write_text(json.dumps(both.to_dict()))
    others = {"bare": [[5, 1]], "both": both, "file": tmp_path / "both.json"}
    assert compare(ours, others=others, discounted=True).table["hypervolume"].tolist() == [5.25, 5, 6, 6]
    assert compare(ours, others=others, discounted=False).table["hypervolume"].tolist() == [21, 5, 64, 64]
    assert both.ref_point is None


def seeds(*volumes):
    return [[[volume, 1]] for volume in volumes]


def test_the_best_is_bold_and_significantly_worse_means_are_marked(ours):
    others = {"far": seeds(0.5, 2.5), "near": seeds(18, 20), "lone": seeds(1)}
    comparison = compare(ours, others=others, reference_front=[[11, 2]])
    # Each pair of runs has the variance 2, so t is the gap over sqrt(2), with two degrees of freedom.
    far, near = (1 - t / (2 + t**2) ** 0.5 for t in (19.5 / 2**0.5, 2 / 2**0.5))
    expected = [np.nan, 2 * far, near, np.nan]  # Holm doubles the smaller of two
    assert comparison.p_values["hypervolume"].tolist() == pytest.approx(expected, nan_ok=True)
    assert (comparison.best("igd"), comparison.best("env_steps")) == (["A"], [])
    lines = comparison.to_latex(["env_steps", "hypervolume"]).splitlines()
    assert "Welch" in lines[0]
    assert lines[3:9] == [
        r"Method & Runs & Env steps & Hypervolume $\uparrow$ \\",
        r"\midrule",
        r"A & 2 & 10 $\pm$ 0 & \textbf{21 $\pm$ 13} \\",
        r"far & 2 & -- & 2 $\pm$ 13$^\dagger$ \\",
        r"near & 2 & -- & 19 $\pm$ 13 \\",
        r"lone & 1 & -- & 1 \\",
    ]
    assert "_" not in comparison.to_latex()
    comparison.to_csv(buffer := io.StringIO())
    written = pd.read_csv(io.StringIO(buffer.getvalue()))
    assert written["hypervolume_p"].tolist() == pytest.approx(expected, nan_ok=True)
    assert written["scored_on"][1] == "taken as given"
    with pytest.raises(ValueError, match="Did you mean 'hypervolume'"):
        comparison.to_latex(["hypervolum"])


def test_runs_that_never_vary_tie_or_differ_for_certain(ours):
    comparison = compare(ours, others={"B": seeds(30, 30), "C": seeds(30, 30), "D": seeds(29, 29)})
    assert comparison.best("hypervolume") == ["B", "C"]
    assert comparison.p_values["hypervolume"]["D"] == 0


def test_latex_has_true_numbers_and_names_that_stay_text(ours):
    with pytest.warns(UserWarning, match="The hypervolume is 0"):
        comparison = compare(ours, others={"*50%\n}": [[-2e-7, -1]]}, weights=[1, 0])
    text = comparison.to_latex(["expected_utility"], caption=True)
    assert r"{*}50\% \} & 1 & $-$2$\times 10^{-7}$ \\" in text
    assert r"\caption{Means over runs with 95\%" in text
    assert r"The returns of {*}50\% \} are" in text


def test_curves_say_whether_they_count_the_steps_that_picked(tmp_path):
    results = logged(tmp_path / "A_0", {10: [[1, 1]]}, pareto={"rollout_steps_lifetime": 3}) / "result.json"
    first = results.read_text()
    logged(tmp_path / "A_0", {20: [[1, 2], [2, 1]]}, pareto={"rollout_steps_lifetime": 7})
    results.write_text(first + results.read_text())
    logged(tmp_path / "DQN_0", {15: [[1, 1]]})
    for count_picking, steps, word in [(False, [10, 20, 15], "without"), (True, [13, 27, 15], "with")]:
        comparison = compare(tmp_path, count_picking=count_picking, others={"theirs": seeds(4, 6)})
        assert comparison.curves["env_steps"].tolist() == steps
        assert comparison.table["env_steps"].tolist()[:2] == steps[1:]
        (axes,) = comparison.plot().axes
        assert axes.get_xlabel() == f"env steps {word} those that picked policies"
        assert axes.get_xlabel() in comparison.caption
        assert (axes.lines[-1].get_label(), axes.lines[-1].get_ydata()) == ("theirs", [5, 5])
    logged(tmp_path / "B_0", {20: [[1, 2], [2, 1]]})
    with pytest.raises(ValueError, match="B_0 does not record the steps"):
        compare(tmp_path, count_picking=True)


def test_pdfs_have_no_type_3_fonts(ours, tmp_path):
    front = Front([[1, 2]])
    figure = front.plot(others={"seeds": seeds(3, 4)})
    assert figure.axes[0].lines[1].get_xdata().tolist() == [3, 4]
    figure.savefig(tmp_path / "front.pdf")
    front.plot(ax=Figure().subplots(), path=tmp_path / "own_axes.pdf")
    compare(ours).plot().savefig(tmp_path / "curves.pdf")
    for name in ("front", "own_axes", "curves"):
        content = (tmp_path / f"{name}.pdf").read_bytes()
        assert (b"/Type3" in content, b"/FontFile2" in content) == (False, True)


def test_a_page_of_the_user_s_own_pdf_keeps_the_user_s_fonts():
    def written(save):
        with PdfPages(buffer := io.BytesIO(), metadata={"CreationDate": None}) as pages:
            save(Front([[1, 2]]).plot(), pages)
        return buffer.getvalue()

    plain = written(lambda figure, pages: Figure.savefig(figure, pages, format="pdf"))
    assert written(lambda figure, pages: pages.savefig(figure)) == plain
