"""The Python API gives the right answer or an error, however it is called."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

from spatialcv import core
from support import spatial_samples

ONCE = core.Folding(repeats=1)


@pytest.fixture(scope="module")
def survey():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"clay": rng.uniform(5, 60, 90), "rock": rng.choice([40, 7, 1], 90)})
    table["soc"] = table.clay / 10 + table.rock.map({40: 0, 7: 5, 1: 2})
    return table.assign(x=rng.uniform(0, 900, 90), y=rng.uniform(0, 900, 90))


@pytest.fixture(scope="module")
def trained(survey):
    samples = core.Samples.from_arrays(
        survey[["clay", "rock"]], survey.soc, survey[["y", "x"]], categorical=["rock"]
    )
    return core.train_model(samples, core.Procedure("lr"), "random", ONCE)


def test_a_model_reads_names_and_class_codes(trained, survey):
    for table in (survey[["soc", "rock", "clay"]], survey[["clay", "rock"]].to_numpy(), dict(survey)):
        np.testing.assert_allclose(trained.model.predict(table), survey.soc, atol=1e-4)


def test_a_row_with_a_gap_gets_no_prediction(trained):
    found = trained.model.predict({"clay": [20, None], "rock": [7, 7]})
    np.testing.assert_allclose(found, [7, np.nan], atol=1e-4)


@pytest.mark.parametrize("table", [{"clay": [1]}, np.ones((4, 3))], ids=["names", "array"])
def test_a_model_refuses_other_columns(trained, table):
    with pytest.raises(core.InputError, match="rock"):
        trained.model.predict(table)


def test_named_coordinates_may_come_in_any_order(trained, survey):
    np.testing.assert_allclose(trained.study.samples.ground, survey[["x", "y"]])


def test_reprs_are_short(trained):
    parts = trained, trained.model, trained.study.samples, trained.validation, trained.validation.leading
    assert max(len(repr(part)) for part in parts) < 400


def test_one_seed_governs_a_run():
    def predictions(procedure_seed, folding_seed):
        procedure = core.Procedure("rf", "none", grid="rf.trees=5", **procedure_seed)
        folding = core.Folding(repeats=1, **folding_seed)
        return core.cross_validate(spatial_samples(60), procedure, "random", folding).predictions

    seeded = predictions({"seed": 5}, {})
    pd.testing.assert_frame_equal(seeded, predictions({}, {"seed": 5}))
    assert not seeded.fold_random.equals(predictions({}, {}).fold_random)


def test_own_estimators_are_validated_beside_ours():
    procedure = core.Procedure(["lr", LinearRegression(), ("extra", ExtraTreesRegressor(5))])
    first, second = (core.cross_validate(spatial_samples(), procedure, "kmeans", ONCE) for _ in range(2))
    table = first.predictions
    np.testing.assert_allclose(table.pred_LinearRegression_kmeans, table.pred_lr_kmeans, atol=1e-4)
    np.testing.assert_array_equal(table.pred_extra_kmeans, second.predictions.pred_extra_kmeans)
    assert "extra" in first.report().html()


def test_an_own_estimator_of_the_wrong_kind_is_refused():
    with pytest.raises(core.InputError, match="give a regressor"):
        core.cross_validate(spatial_samples(), core.Procedure([LogisticRegression()]), "random", ONCE)


def test_a_model_with_an_own_estimator_predicts_but_is_not_saved(tmp_path):
    model = core.train_model(spatial_samples(), core.Procedure([LinearRegression()]), "random", ONCE).model
    assert np.isfinite(model.predict(np.zeros((2, 5)))).all()
    with pytest.raises(core.InputError, match="LinearRegression"):
        core.save_model(model, tmp_path / "own.scv")
    assert not list(tmp_path.iterdir())


def test_a_dataframe_and_a_list_of_rasters_do_as_files_do(tmp_path):
    pytest.importorskip("osgeo")
    data = core.example_data(tmp_path)
    layer = core.read_layer(data["soil"])
    places = [shape.GetPoint_2D() for _, shape in layer.parts()]
    frame = layer.table.join(pd.DataFrame(places, columns=["x", "y"]))
    sources = (
        core.SampleSource(data["soil"], "soc", core.Rasters([data["dem"]])),
        core.SampleSource(frame, "soc", [data["dem"]], crs=layer.crs),
    )
    from_files, from_frame = (
        core.cross_validate(source, core.Procedure("lr"), "random", ONCE).summary for source in sources
    )
    pd.testing.assert_frame_equal(from_files, from_frame)
