import itertools

import pytest
from sklearn.datasets import load_iris

import bodiag
from bodiag import Choice, Float, InputError, Int, Space

TABLE = "kernel,C,gamma,depth,loss,seconds\n" + "".join(
    f"{kernel},{c},{gamma},{depth},{c / 100 + depth / 10 + (gamma or 0.5)},{depth}\n"
    for kernel, gammas in (("linear", [""]), ("rbf", [0.1, 0.2, 0.3]))
    for c, gamma, depth in itertools.product([0.1, 1, 10], gammas, [2, 4, 6])
)


def write(folder, content):
    (path := folder / "table.csv").write_text(content, encoding="utf-8")
    return path


@pytest.mark.parametrize("saved", [TABLE, "\ufeffResults\n\n" + TABLE.replace(",", ";").replace(".", ",")])
def test_a_table_gives_its_space_optimum_and_costs(tmp_path, saved):
    problem = bodiag.problem(write(tmp_path, saved))
    assert problem.space == Space(
        Choice("kernel", ["linear", "rbf"]),
        Choice("C", [0.1, 1, 10], ordered=True),
        Float("gamma", 0.1, 0.3, step=0.1, when={"kernel": "rbf"}),
        Int("depth", 2, 6, step=2),
    )
    assert problem.optimum == pytest.approx(0.301)
    assert problem.cost(problem.optimum_config) == 2
    assert bodiag.optimize(problem, "random", 100).completed.all()


def test_absent_cells_fail_and_repeats_are_averaged(tmp_path):
    problem = bodiag.problem(write(tmp_path, "a,b,loss\n1,1,4\n1,1,2\n1,2,5\n2,1,6\n"))
    run = bodiag.optimize(problem, "random", 40)
    assert problem.optimum == 3
    assert set(run.errors.values()) == {"LookupError: The table has no row for this configuration."}


def test_a_score_is_negated(tmp_path):
    problem = bodiag.problem(write(tmp_path, "depth,accuracy\n1,0.5\n2,0.9\n3,0.7\n"))
    assert (problem.optimum, problem.optimum_config, problem.measure) == (-0.9, {"depth": 2}, "negated accuracy")


def test_a_gap_that_no_parent_explains_is_the_value_none(tmp_path):
    problem = bodiag.problem(write(tmp_path, "a,depth,loss\nx,,1\nx,3,2\ny,,3\ny,3,4\n"))
    assert problem.optimum_config == {"a": "x", "depth": None}
    assert bodiag.optimize(problem, "random", 20).completed.all()


def test_scattered_results_are_refused(tmp_path):
    bodiag.optimize("sphere", "random", 30).save(tmp_path / "run.jsonl")
    with pytest.raises(InputError, match="needs a grid"):
        bodiag.problem(tmp_path / "run.jsonl")


@pytest.fixture
def flowers(tmp_path):
    iris = load_iris(as_frame=True)
    frame = iris.data.assign(Species=iris.target_names[iris.target], site=["north", "south", None] * 50)
    frame.iloc[::11, 0] = None
    return write(tmp_path, frame.to_csv(index=False))


def test_a_data_set_with_text_and_gaps_is_trained_for_real(flowers):
    run = bodiag.optimize(bodiag.problem(flowers, target="species"), "random", 8)
    assert run.completed.all()
    assert run.values.min() < 0.15 < 0.8 < run.best_metrics["test accuracy"]


@pytest.mark.parametrize(
    ("target", "message"), [("Specie", "Did you mean 'Species'"), ("petal length (cm)", "classes")]
)
def test_a_wrong_target_is_explained(flowers, target, message):
    with pytest.raises(InputError, match=message):
        bodiag.problem(flowers, target=target)
