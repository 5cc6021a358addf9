"""The figures hold the right data, and users' text stays text."""

import base64
import re

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import adequacy as aq
from adequacy.report import figures
from tests.scenarios import STANDARD, standard


@pytest.fixture(scope="module")
def result():
    return aq.analyse(standard("multiplicative", 600, 0))


@pytest.fixture
def ax():
    return Figure().subplots()


def line(ax, label):
    return next(drawn for drawn in ax.lines if drawn.get_label() == label).get_xydata().T


def band(ax):
    return ax.collections[0].get_paths()[0].vertices


def test_pairs_shows_every_pair_by_its_censoring_and_each_models_curve(diabetic, ax):
    assert aq.plots.pairs(diabetic, ax=ax) is ax
    marks = {mark.get_label(): np.asarray(mark.get_offsets()) for mark in ax.collections}
    data = diabetic.pairs
    cut = ~data.treated_event & data.control_event
    assert sum(map(len, marks.values())) == 197
    assert sorted(map(tuple, marks["treated censored"])) == sorted(
        zip(data.control[cut], data.treated[cut], strict=True)
    )
    control, treated = line(ax, "multiplicative")
    assert_allclose(control / treated, diabetic.fits["multiplicative"].contrast)
    control, treated = line(ax, "mean-additive")
    assert_allclose(treated - control, diabetic.fits["mean-additive"].contrast)
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "time, trt = 0")


@pytest.mark.parametrize("model", STANDARD)
@pytest.mark.parametrize("qq", [False, True])
def test_the_uniformity_band_agrees_with_ks(result, model, qq, ax):
    aq.plots.uniformity(result, model=model, qq=qq, ax=ax)
    x, y = ax.lines[-1].get_xydata().T
    ks, distance = result.confidence_set[model].best.components["ks"], np.abs(y - qq * x).max()
    assert distance == pytest.approx(ks.statistic)
    assert (distance > band(ax)[:, 1].max() - qq) == (ks.pvalue < 0.01) == (model == "additive")
    assert "lenient" in ax.get_legend().get_texts()[0].get_text()


@pytest.mark.parametrize("model", STANDARD)
def test_only_a_wrong_scale_leaves_the_residual_band(result, model, ax):
    aq.plots.residuals(result, model=model, ax=ax)
    (x, smooth), edge = line(ax, "smooth"), band(ax)[band(ax)[:, 1] > 0]
    assert np.any(np.abs(smooth) > np.interp(x, *edge[np.argsort(edge[:, 0])].T)) == (model != "multiplicative")
    assert_allclose(ax.collections[1].get_offsets()[:, 0], np.sort(result.confidence_set[model].best.levels[0]))


def test_the_pvalue_curve_is_the_check_and_the_shading_is_the_set(result, ax):
    aq.plots.pvalues(result, model="multiplicative", ax=ax)
    effects, pvalues = ax.lines[0].get_xydata().T
    assert_allclose(pvalues, [aq.check(result.pairs, "multiplicative", effect=e).pvalue for e in effects], atol=2e-3)
    assert_allclose([ax.patches[0].get_bbox().intervalx], result.confidence_set["multiplicative"].intervals)


def test_the_region_holds_the_truth_and_the_profile_peaks_at_the_estimate(result):
    region, profile = Figure().subplots(1, 2)
    assert aq.plots.region(result, ax=region).collections[0].get_paths()[0].contains_point((0, np.log(3)))
    assert [line(region, model)[0, 0] for model in STANDARD] == [0, 1, -1]
    lam, loglik = aq.plots.profile(result, ax=profile).lines[0].get_xydata().T
    assert lam[loglik.argmax()] == pytest.approx(result.family.lam, abs=0.02)


def test_each_likelihood_peaks_at_its_estimate(diabetic, ax):
    aq.plots.likelihoods(diabetic, model="multiplicative", ax=ax)
    for label, name in [
        ("mixture", "mixture"),
        ("partial", "partial"),
        ("integrated (biased)", "integrated"),
    ]:
        effects, loglik = line(ax, label)
        assert effects[loglik.argmax()] == pytest.approx(
            aq.fit(diabetic.pairs, "multiplicative", likelihood=name).effect
        )


def test_bland_altman_on_each_scale():
    result = aq.analyse(aq.datasets.load("shoes"), kind="measurements")
    raw, log = aq.plots.bland_altman(result, ax=Figure().subplots(1, 2))
    t, c = result.pairs.outcomes[:, np.argsort(result.pairs.outcomes.sum(axis=0))]
    assert_allclose(raw.collections[0].get_offsets(), np.c_[(t + c) / 2, t - c])
    assert_allclose(log.collections[0].get_offsets(), np.c_[np.sqrt(t * c), t / c])
    assert line(raw, "mean ± 1.96 sd")[1, 0] == pytest.approx(0.41 + 1.96 * np.std(t - c, ddof=1))


def test_the_profile_curve_for_precision_peaks_at_half(ax):
    found = aq.precision(aq.datasets.load("shoes"))
    variances, loglik = line(found.plot(ax), "profile")
    assert variances[loglik.argmax()] == pytest.approx(found.variance / 2)


def test_the_overview_leaves_global_style_alone(result):
    before = dict(mpl.rcParams)
    figure = result.plot()
    assert len(figure.axes) == 8
    assert "additive and mean-additive are excluded" in figure.get_suptitle()
    assert dict(mpl.rcParams) == before
    pyplot.close(figure)


@pytest.mark.parametrize("names", [("<b>", "$a_$"), ("=1+1", "\x1b[31m{{7*7}}")])
def test_column_names_stay_text(names, tmp_path):
    frame = pd.DataFrame(dict(zip(names, standard("additive", 12, 0).outcomes, strict=True)))
    result = aq.analyse(aq.Pairs.from_wide(frame, treated=names[0], control=names[1]))
    page = result.to_html(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == page
    for text in (page, result._repr_html_(), result.summary()):
        assert "\x1b" not in text
        assert names[1].replace("\x1b", r"\x1b") in text
    assert "<b>" not in page + result._repr_html_()
    drawn = base64.b64decode(re.search(r'base64,([^"]+)', page)[1]).decode()
    assert f"<!-- {names[0].replace('<', '&lt;').replace('>', '&gt;')} -->" in drawn
    assert result.to_dict()["pairs"]["treated"] == names[0]


def test_the_report_is_self_contained_and_complete(diabetic):
    page = diabetic.to_html()
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', page))
    assert "<script" not in page
    for expected in (
        "are all compatible",
        "80, 79 and 38",
        "Assumptions",
        "Kiefer and Wolfowitz",
        "seed 0",
        aq.__version__,
    ):
        assert expected in page
    assert page.count("<figure") == len(figures.charts(diabetic)) == 8


def test_the_frame_has_a_row_for_each_model(diabetic):
    frame = diabetic.to_frame()
    assert list(frame.index) == list(STANDARD)
    assert frame.loc["additive", "contrast"] == diabetic.fits["additive"].contrast


def test_an_excluded_model_has_its_component_size_and_direction_and_never_p_zero():
    text = " ".join(aq.confidence_set(standard("multiplicative", 50_000, 0)).summary().split())
    assert re.search(r"- additive is excluded by the \w+ component \(p < 1e-15\).*\d", text)
    assert re.search(r"mean-additive is excluded by the score.*below .* large totals.*trend of -\d+", text)
