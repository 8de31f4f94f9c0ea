import copy
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import echocast as ec
from echocast import core
from echocast.saving import archive
from persistence import samples

FORMAT_1 = Path(__file__).parent / "format-1"
FORMAT_2 = Path(__file__).parent / "format-2"


@pytest.fixture(scope="module")
def models():
    return samples.models()


def rewrite(path, change, sign=True):
    """Applies `change` to the members of a saved file and, with `sign`, mends its digest."""
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    digest = members.pop("sha256")
    change(members)
    members["sha256"] = archive.digest(members) if sign else digest
    with zipfile.ZipFile(path, "w") as file:
        for name, content in members.items():
            file.writestr(name, content)


@pytest.mark.parametrize("isa", ec.build_info()["available"])
def test_a_new_process_gives_the_same_forecasts(models, python, tmp_path, isa):
    for name, model in models.items():
        model.save(tmp_path / name)
    assert {path.name for path in tmp_path.iterdir()} == set(models)
    script = """
import json, pathlib, sys, echocast as ec
from persistence.samples import outputs
paths = pathlib.Path(sys.argv[1]).iterdir()
print(json.dumps({path.name: outputs(ec.load(path), path.name).tolist() for path in paths}))"""
    tolerance = 0 if isa == ec.build_info()["isa"] else 1e-7
    for name, values in json.loads(python(script, tmp_path, ECHOCAST_ISA=isa)).items():
        np.testing.assert_allclose(
            values, samples.outputs(models[name], name), rtol=0, atol=tolerance
        )


@pytest.mark.parametrize(
    ("name", "expected"), json.loads((FORMAT_1 / "expected.json").read_text()).items()
)
def test_files_of_format_1_open_whole(models, name, expected):
    model = ec.load(FORMAT_1 / f"{name}.echocast")
    # That one is fitted again on opening, and its series has no noise, which magnifies rounding.
    tolerance = 1e-6 if name == "auto-exog" else 1e-7
    np.testing.assert_allclose(samples.outputs(model, name), expected, atol=tolerance)
    assert vars(copy.copy(models[name])).keys() <= vars(model).keys()
    assert repr(model) == repr(models[name])


@pytest.mark.parametrize(
    ("name", "expected"), json.loads((FORMAT_2 / "expected.json").read_text()).items()
)
def test_files_of_format_2_open_whole(name, expected, tmp_path):
    model = ec.load(FORMAT_2 / f"{name}.echocast")
    tolerance = 1e-4 if name == "esn-float32" else 1e-6
    np.testing.assert_allclose(samples.outputs(model, name), expected, atol=tolerance)
    model.save(tmp_path / name)
    np.testing.assert_allclose(
        samples.outputs(ec.load(tmp_path / name), name), expected, atol=tolerance
    )


def test_the_samples_of_format_2_hold_every_core():
    ec.AutoForecaster, ec.DirectForecaster, ec.LRNN, ec.SpatialModel  # noqa: B018 (imports them)
    manifests = "".join(
        zipfile.Path(path, "model.json").read_text() for path in FORMAT_2.glob("*.echocast")
    )
    own = [name for name, kind in core._KINDS.items() if kind.__module__.startswith("echocast.")]
    assert not [name for name in own if not re.search(f'"kind": ?"{name}"', manifests)]


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("esn", lambda model: model.partial_fit(samples.SERIES[::-1])),
        ("esn-dated", lambda model: model.partial_fit(samples.SERIES[:40, 0] + 5)),
        ("esn-fan", lambda model: model.partial_fit(samples.DRIVEN, samples.FILTERED)),
        ("ngrc-unsolved", lambda model: model.partial_fit(samples.DRIVEN, forgetting=0.9)),
        ("mixed", lambda model: model.partial_fit([samples.DRIVEN] * 2)),
        ("esn-next-row", lambda model: model.partial_fit(samples.SERIES[::-1])),
        ("lrnn", lambda model: model.update([0.1, 0.2])),
        ("lrnn-next-row", lambda model: model.update(ec.datasets.mso(85, 2)[79:])),
        ("lrnn-next-row", lambda model: model.update(ec.datasets.mso(85, 2)[80:])),
    ],
)
def test_files_of_format_1_go_on_as_a_new_fit_does(models, name, call):
    old, new = call(ec.load(FORMAT_1 / f"{name}.echocast")), call(copy.deepcopy(models[name]))
    np.testing.assert_allclose(samples.outputs(old, name), samples.outputs(new, name), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("esn-exog", lambda model: model.partial_fit(samples.DRIVEN, exog=samples.EXOG[:150])),
        ("esn-sequences", lambda model: model.partial_fit(samples.DRIVEN, samples.FILTERED)),
    ],
)
def test_driven_files_of_format_1_go_on_as_a_fit_with_their_settings_does(name, call):
    """A new search has more regimes for such data, so it may choose otherwise."""
    old = ec.load(FORMAT_1 / f"{name}.echocast")
    settings = {"ridge_alpha": old.ridge_alpha_, "noise": old.noise_, "washout": old.washout_}
    new = samples.DRIVEN_FITS[name](ec.ESN(**old.blocks_[0].get_params(), **settings))
    expected = samples.outputs(call(new), name)
    np.testing.assert_allclose(samples.outputs(call(old), name), expected, atol=1e-6)


def test_a_file_names_no_class_path_and_nothing_private(models, tmp_path):
    for model in models.values():
        model.save(tmp_path / "model")
        manifest = zipfile.ZipFile(tmp_path / "model").read("model.json").decode()
        assert not re.search(r'echocast\.|"_', manifest)


def test_a_file_without_training_is_small_and_forecasts_alike(lorenz, tmp_path):
    model = ec.ESN().fit(lorenz[:2000])
    model.save(tmp_path / "model", training=False)
    assert (tmp_path / "model").stat().st_size < 200_000
    assert lorenz[1000].tobytes() not in (tmp_path / "model").read_bytes()
    again = ec.load(tmp_path / "model")
    np.testing.assert_array_equal(again.forecast(50), model.forecast(50))
    np.testing.assert_array_equal(again.step(lorenz[2000]), model.step(lorenz[2000]))
    for call in lambda: again.partial_fit(lorenz[:50]), lambda: again.forecast(2, level=80):
        with pytest.raises(ValueError, match="training=False"):
            call()


def test_every_model_forecasts_alike_without_its_training(models, tmp_path):
    for name, model in models.items():
        if hasattr(model, "forecast"):
            model.save(tmp_path / name, training=False)
            again = ec.load(tmp_path / name)
            np.testing.assert_array_equal(
                samples.outputs(again, name), samples.outputs(model, name)
            )


def test_training_resumes_after_loading(models, tmp_path, lorenz):
    model = ec.ESN(20, ridge_alpha=1e-3).partial_fit(lorenz[:300])
    model.save(tmp_path / "model")
    forecasts = [
        own.partial_fit(lorenz[300:600]).forecast(5) for own in (model, ec.load(tmp_path / "model"))
    ]
    np.testing.assert_array_equal(*forecasts)


def test_truncated_and_flipped_files_never_give_another_model(models, tmp_path):
    path = tmp_path / "model"
    models["esn"].save(path)
    whole, expected = path.read_bytes(), samples.outputs(models["esn"])
    for place in range(0, len(whole), 199):
        path.write_bytes(whole[:place])
        with pytest.raises(ValueError, match="cannot load"):
            ec.load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            loaded = ec.load(path)
        except ValueError:
            continue
        np.testing.assert_array_equal(samples.outputs(loaded), expected)


@pytest.mark.parametrize(
    ("old", "new", "sign", "cause"),
    [
        (b'"format": 2', b'"format": 3', False, "format 3.*newer"),
        (b'"version": 1', b'"version": 2', True, "engine has version 2.*newer"),
        (b'"washout": ', b'"washout": 1', False, "altered"),
        (b'"kind": "ESN"', b'"kind": "os.system"', True, "unknown kind"),
        (b'"kind": "ESN"', b'"kind": "load"', True, "unknown kind"),
        (b'{"tuple": [9, 9]}', b'{"tuple": [9, 3]}', True, "cannot load"),
        (b'"channels": 2', b'"channels": 7', True, "cannot load"),
    ],
)
def test_altered_files_are_refused(models, tmp_path, old, new, sign, cause):
    def change(members):
        assert old in members["model.json"]
        members["model.json"] = members["model.json"].replace(old, new)

    models["esn"].save(tmp_path / "model")
    rewrite(tmp_path / "model", change, sign)
    with pytest.raises(ValueError, match=cause):
        ec.load(tmp_path / "model")


def test_a_huge_number_for_a_flag_does_not_hang(models, tmp_path):
    def change(members):
        members["model.json"] = members["model.json"].replace(
            b'"linear": true', b'"linear": 2147483648'
        )

    models["esn"].save(tmp_path / "model")
    rewrite(tmp_path / "model", change)
    np.testing.assert_array_equal(
        ec.load(tmp_path / "model").forecast(3), models["esn"].forecast(3)
    )


def test_a_process_killed_while_saving_leaves_the_old_file(models, python, tmp_path):
    models["esn"].save(tmp_path / "model")
    before = (tmp_path / "model").read_bytes()
    script = """
import os, sys, zipfile, echocast as ec
if not (child := os.fork()):
    write = zipfile.ZipFile.writestr
    zipfile.ZipFile.writestr = lambda *a: (write(*a), a[0].fp.flush(), os.kill(os.getpid(), 9))
    ec.Reservoir(50).fit([0.0]).save(sys.argv[1])
print(os.waitpid(child, 0)[1])"""
    assert python(script, tmp_path / "model") == "9"
    assert (tmp_path / "model").read_bytes() == before


def test_a_failed_save_names_the_path_and_leaves_nothing(models, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent/model"):
        models["esn"].save(tmp_path / "absent" / "model")
    with pytest.raises(IsADirectoryError):
        models["esn"].save(tmp_path)
    assert not list(tmp_path.parent.glob(".echocast-*"))
