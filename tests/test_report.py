"""The figures hold the right data, the report says only what was done, and users' text stays text."""

import base64
import html
import io
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import adequacy as aq
from adequacy.report import figures, methods
from adequacy.report.formats import number, pvalue
from adequacy.report.words import Words
from tests.scenarios import STANDARD, standard

POINTS = "pointwise 95% interval"


@cache
def example(name):
    return aq.analyse(aq.datasets.load(name), kind=aq.datasets.EXAMPLES[name].kind)


@cache
def page(name):
    return example(name).to_html()


@pytest.fixture(scope="module")
def result():
    return aq.analyse(standard("multiplicative", 600, 0))


@pytest.fixture(scope="module")
def censored():
    return aq.analyse(aq.simulate("multiplicative", effect=1.7, n=3000, censoring=0.35, rng=0))


@pytest.fixture
def ax():
    return Figure().subplots()


def line(ax, label):
    return next(drawn for drawn in ax.lines if drawn.get_label() == label).get_xydata().T


def band(ax):
    return ax.collections[0].get_paths()[0].vertices


def whiskers(ax):
    return np.array(ax.collections[0].get_segments())[:, :, 1]


def words(ax):
    return [text.get_text() for text in ax.texts]


def effects(result, over):
    return aq.plots.effects(result, over=over, ax=Figure().subplots(1, 2))[0]


def prose(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", re.sub("</?span[^>]*>", "", markup))).split())


@pytest.mark.parametrize("name", ["diabetic", "flchain", "traffic", "shoes", "backpain"])
def test_the_forest_draws_each_average_and_under_a_law_the_compatible_effects(name, ax):
    found = example(name)
    rows, parts = {row.get_label(): row for row in aq.plots.forest(found, ax=ax).child_axes}, found.findings.parts
    assert set(rows) == {
        model for model, part in parts.items() if part.compatible or (part.best and not part.model.has_law)
    }
    for model, row in rows.items():
        factor = Words(found).scale_of(parts[model].model)
        if parts[model].model.has_law:
            assert_allclose(line(row, "compatible effects")[0] / factor, parts[model].contrast_intervals[0])
        else:
            assert_allclose(line(row, "estimate")[0] / factor, found.fits[model].contrast)
            assert_allclose(line(row, "interval")[0] / factor, found.fits[model].contrast_interval)


def test_an_unbounded_interval_runs_to_an_arrowhead(ax):
    found = aq.analyse(aq.Pairs([1] * 7 + [0] * 5, [0] * 12), kind="binary")
    row = aq.plots.forest(found, ax=ax).child_axes[0]
    assert line(row, "interval")[0, 1] == pytest.approx(row.get_xlim()[1])
    assert ">" in {drawn.get_marker() for drawn in row.lines}


def test_the_scale_is_shaded_where_the_evidence_is_below_its_limit(ax):
    found = example("flchain")
    (lam, z), limit = aq.plots.scale(found, ax=ax).lines[0].get_xydata().T, ax.lines[1].get_ydata()[0]
    low, high = ax.patches[0].get_bbox().intervalx
    assert (low, high) == pytest.approx(found.scale.lam_interval)
    assert limit == pytest.approx(stats.norm.isf(0.05 * 0.85 / 2))
    assert z[(low < lam) & (lam < high)].max() < limit + 0.02 < z[(lam < low - 0.05) | (lam > high + 0.05)].min()


def test_the_meaning_is_the_predictions_beside_the_constants_and_the_groups():
    found = example("flchain")
    ratio, difference = aq.plots.meaning(found, ax=Figure().subplots(1, 2))
    control, drawn = line(difference, "fitted scale")
    assert_allclose(control + drawn, 365_250 * found.predict(control / 365_250)["treated"])
    assert_allclose(line(ratio, "constant ratio")[1], found.fits["hazard-ratio"].contrast)
    assert_allclose(line(difference, "constant difference")[1], 365_250 * found.fits["hazard-difference"].contrast)
    groups = [group.estimates["hazard-ratio"].contrast for group in found.by_covariate["age"]]
    assert_allclose(line(ratio, "by age")[1], groups)


def test_the_effect_over_time_is_the_first_failures_counted_by_hand(result):
    treated, control = result.pairs.outcomes
    first, won = np.minimum(treated, control), treated < control
    edges = np.r_[0, np.sort(first)[99::100]]
    ratio, difference = effects(result, "time")
    for k in range(6):
        inside = (first > edges[k]) & (first <= edges[k + 1])
        wins, at_risk = won[inside].sum(), np.clip(first - edges[k], 0, edges[k + 1] - edges[k]).sum()
        error = stats.norm.isf(0.025) * (1 / wins + 1 / (100 - wins)) ** 0.5
        assert_allclose(line(ratio, POINTS)[:, k], [np.median(first[inside]), wins / (100 - wins)], rtol=1e-5)
        assert_allclose(whiskers(ratio)[k], wins / (100 - wins) * np.exp([-error, error]), rtol=1e-5)
        assert_allclose(line(difference, POINTS)[1, k], (2 * wins - 100) / at_risk)
    assert_allclose(line(ratio, "average")[1], result.fits["hazard-ratio"].contrast)


@pytest.mark.parametrize(
    ("model", "effect", "scenario"),
    [
        ("multiplicative", 1.5, {"censoring": 0.4, "sets": (1, 2), "entry": 0.3}),
        ("additive", 0.003, {"censoring": 0.3, "level": 0.01, "resolution": 20}),
        ("additive", 0.4, {"censoring": 0.3, "shape": 2}),
        ("hazard-difference", 0.5, {"censoring": 0.3, "resolution": 0.5}),
        ("lognormal", 1.3, {"sets": (1, 3), "spread": 0.1}),
        ("difference", 2, {"spread": 0.1, "resolution": 1}),
        ("count-ratio", 3, {"exposure": (1, 2)}),
        ("count-difference", 1, {}),
        ("count-difference", 1, {"exposure": (3, 1), "sets": (1, 2)}),
    ],
)
def test_a_true_model_is_flat_at_its_true_contrast(model, effect, scenario):
    pairs = aq.simulate(model, effect=effect, n=8000, rng=0, **scenario)
    found = aq.analyse(pairs, models=[model], confidence_level=0.999, shape=scenario.get("shape", 1))
    change, lam = found.changes[-1], found[model].model.lam
    own = next(each for each in change.models if each.lam == lam)
    low, high = np.transpose([group.estimates[own.name].interval for group in change.of(own)])
    truth = found[model].model.contrast(effect)
    assert low.size >= 3
    assert np.all((low < truth) & (truth < high))
    assert np.median(high - low) < truth


def test_a_wrong_scale_is_not_flat_over_the_level(censored):
    ratio, difference = effects(censored, "level")
    assert whiskers(ratio)[:, 0].max() < whiskers(ratio)[:, 1].min()
    assert whiskers(difference)[0, 1] < whiskers(difference)[-1, 0]
    assert_allclose(line(difference, "average")[1], censored.fits["additive"].contrast)


def test_measurements_by_level_have_each_groups_t_interval():
    pairs = aq.simulate("normal", effect=1, n=64, rng=0)
    drawn = effects(aq.analyse(pairs, kind="measurements"), "level")[-1]
    groups = (pairs.treated - pairs.control)[np.argsort(pairs.treated + pairs.control)].reshape(4, 16)
    assert_allclose(whiskers(drawn), np.transpose(stats.ttest_1samp(groups, 0, axis=1).confidence_interval()))


def test_the_effect_over_a_covariate_is_each_groups_estimate():
    groups = example("flchain").by_covariate["age"]
    for drawn, model in zip(effects(example("flchain"), "age"), ["hazard-ratio", "hazard-difference"], strict=True):
        factor = 1 if model == "hazard-ratio" else 365_250
        assert_allclose(whiskers(drawn) / factor, [group.estimates[model].interval for group in groups])
        assert [text.get_text() for text in drawn.get_xticklabels()] == [group.label for group in groups]


@pytest.mark.parametrize("entry", [None, 0.5])
def test_survival_is_the_product_limit_with_the_numbers_at_risk(entry, ax):
    pairs = aq.simulate("hazard-ratio", effect=2, n=60, censoring=0.3, entry=entry, sets=(1, 2), rng=0)
    aq.plots.survival(aq.confidence_set(pairs, models="hazard-ratio"), ax=ax)
    for name, arm in zip(["treated", "control"], pairs.members.arms, strict=True):
        times, events = pairs.members.values[arm], pairs.members.events[arm]
        start = pairs.members.entry[arm] - 1e-12 if entry else -1
        steps = [1 - 1 / np.sum((start < time) & (times >= time)) for time in np.sort(times[events])]
        assert_allclose(line(ax, name)[:, 1:-1], [np.sort(times[events]), np.cumprod(steps)], atol=1e-12)
        at_risk = [str(np.sum((start < time) & (times >= time))) for time in ax.get_xticks()]
        assert " ".join([name, *at_risk]) in " ".join(words(ax))


def test_pairs_shows_every_pair_by_its_censoring_and_each_models_curve(ax):
    diabetic = example("diabetic")
    assert aq.plots.pairs(diabetic, ax=ax) is ax
    marks, data = {mark.get_label(): np.asarray(mark.get_offsets()) for mark in ax.collections}, diabetic.pairs
    cut = ~data.treated_event & data.control_event
    assert sum(map(len, marks.values())) == 197
    assert sorted(map(tuple, marks["treated censored"])) == sorted(map(tuple, data.outcomes[::-1, cut].T))
    control, treated = line(ax, "multiplicative")
    assert_allclose(control / treated, diabetic.fits["multiplicative"].contrast)
    control, treated = line(ax, "mean-additive")
    assert_allclose(treated - control, diabetic.fits["mean-additive"].contrast)


def test_a_free_shapes_curve_is_relative_to_the_reference_time(ax):
    pairs = aq.simulate("additive", effect=1e-4, level=1e-4, n=100, shape=2, censoring=0.2, rng=0)
    found = aq.analyse(pairs, models="additive", shape="free")
    fit = found.fits["additive"]
    rates = (line(aq.plots.pairs(found, ax=ax), "additive") / fit.reference_time) ** -fit.shape / fit.reference_time
    assert_allclose(rates[1] - rates[0], fit.contrast)


@pytest.mark.parametrize("model", STANDARD)
@pytest.mark.parametrize("qq", [False, True])
def test_the_uniformity_band_agrees_with_ks(result, model, qq, ax):
    x, y = aq.plots.uniformity(result, model=model, qq=qq, ax=ax).lines[-1].get_xydata().T
    ks, distance = result[model].best.components["ks"], np.abs(y - qq * x).max()
    width = np.abs(band(ax)[:, 1] - qq * band(ax)[:, 0]).max()
    assert distance == pytest.approx(ks.statistic)
    assert (distance > width) == (ks.pvalue < 0.01) == (model == "additive")


def test_censored_uniformity_is_wins_over_decided(censored, ax):
    u, gap = aq.plots.uniformity(censored, model="multiplicative", ax=ax).lines[-1].get_xydata()[1::2].T
    pairs, check = censored.pairs, censored["multiplicative"].best
    share = 1 / (1 + pairs.control / pairs.treated / check.effect**2)
    below = share <= u[:, None] + 1e-12
    wins = (below & pairs.treated_event).sum(axis=1)
    decided = wins + (~below & pairs.control_event).sum(axis=1)
    assert_allclose(gap, wins / decided - u, atol=1e-9)
    widest = stats.kstwobign.isf(0.05 * check.components["ks"].share) / np.sqrt(decided.min())
    assert band(ax)[:, 1].max() == pytest.approx(widest, rel=1e-2)


@pytest.mark.parametrize("model", STANDARD)
def test_only_a_wrong_scale_leaves_the_residual_band(result, censored, model):
    exact, balance = Figure().subplots(1, 2)
    aq.plots.residuals(result, model=model, ax=exact)
    (x, smooth), edge = line(exact, "smooth"), band(exact)[band(exact)[:, 1] > 0]
    assert np.any(np.abs(smooth) > np.interp(x, *edge[np.argsort(edge[:, 0])].T)) == (model != "multiplicative")
    assert_allclose(exact.collections[1].get_offsets()[:, 0], np.sort(result[model].best.levels[0]))
    z = line(aq.plots.residuals(censored, model=model, ax=balance), "balance")[1]
    assert (np.abs(z).max() > band(balance)[:, 1].max()) == (model != "multiplicative")
    assert model == "multiplicative" or z[-1] > z[0]  # both differences rise with the risk


def test_the_pvalue_curve_is_the_check_in_contrasts(result, ax):
    ratios, pvalues = aq.plots.pvalues(result, model="multiplicative", ax=ax).lines[0].get_xydata().T
    expected = [aq.check(result.pairs, "multiplicative", effect=ratio**0.5).pvalue for ratio in ratios]
    assert_allclose(pvalues, expected, atol=2e-3)
    assert_allclose([ax.patches[0].get_bbox().intervalx], result["multiplicative"].contrast_intervals)
    assert ax.get_xlabel() == "rate ratio"


def test_the_region_holds_the_truth_and_the_profile_peaks_at_the_estimate(result):
    region, profile = Figure().subplots(1, 2)
    assert aq.plots.region(result, ax=region).collections[0].get_paths()[0].contains_point((0, np.log(3)))
    lam, loglik = aq.plots.profile(result, ax=profile).lines[0].get_xydata().T
    assert lam[loglik.argmax()] == pytest.approx(result.family.lam, abs=0.02)


def test_each_likelihood_peaks_at_its_contrast(ax):
    aq.plots.likelihoods(example("diabetic"), model="mean-additive", ax=ax)
    for name in ("balance", "mixture"):
        contrasts, loglik = line(ax, name)
        fit = aq.fit(example("diabetic").pairs, "mean-additive", likelihood=name)
        assert contrasts[loglik.argmax()] == pytest.approx(fit.contrast)


def test_bland_altman_on_each_scale_with_the_limits_intervals():
    shoes = example("shoes")
    raw, log = aq.plots.bland_altman(shoes, ax=Figure().subplots(1, 2))
    t, c = shoes.pairs.outcomes[:, np.argsort(shoes.pairs.outcomes.sum(axis=0))]
    assert_allclose(raw.collections[0].get_offsets(), np.c_[(t + c) / 2, t - c])
    assert_allclose(log.collections[0].get_offsets(), np.c_[np.sqrt(t * c), t / c])
    assert line(raw, "mean ± 1.96 sd")[1, 0] == pytest.approx(0.41 + 1.96 * np.std(t - c, ddof=1))
    assert_allclose(log.patches[1].get_bbox().intervaly, shoes.agreement["lognormal"].upper_interval)


def test_the_profile_curve_for_precision_peaks_at_half(ax):
    found = aq.precision(aq.datasets.load("shoes"))
    variances, loglik = line(found.plot(ax), "profile")
    assert variances[loglik.argmax()] == pytest.approx(found.variance / 2)


def test_power_is_drawn_at_each_size(ax):
    found = aq.power("multiplicative", effect=1.7, n=[20, 60], rivals=["additive"], n_simulations=20)
    assert_allclose(found.plot(ax).lines[0].get_xydata(), [(p.n, p.power) for p in found["additive"].stated])


def test_many_sets_exclusions_beside_chance(ax, tmp_path):
    outcomes = {i: aq.simulate("lognormal", effect=1.3, n=30, rng=i) for i in range(8)}
    many = aq.analyse_many(outcomes, kind="measurements")
    shares = [np.mean([not many[label][tally.model].compatible for label in many]) for tally in many.tallies]
    assert_allclose([bar.get_width() for bar in many.plot(ax).patches], shares)
    assert_allclose(ax.lines[1].get_xdata(), stats.binom.ppf(0.95, 8, 0.05) / 8)
    assert figures.save(many, tmp_path, "svg", None) == [tmp_path / "many.svg"]


@pytest.mark.parametrize(
    ("plot", "name", "options", "message"),
    [
        ("uniformity", "diabetic", {"model": "mean-additive"}, "Kolmogorov-Smirnov"),
        ("residuals", "diabetic", {"model": "hazard-ratio"}, "no residuals"),
        ("effects", "flchain", {"over": "level"}, "time"),
        ("effects", "backpain", {}, "no time, level or covariate"),
        ("profile", "flchain", {}, "law fails"),
        ("survival", "shoes", {}, "times to an event"),
        ("pairs", "rats", {}, "plots.survival"),
        ("bland_altman", "traffic", {}, "measurements"),
    ],
)
def test_a_plot_that_cannot_apply_says_why_and_opens_no_figure(plot, name, options, message):
    before = pyplot.get_fignums()
    with pytest.raises(aq.InputError, match=message):
        getattr(aq.plots, plot)(example(name), **options)
    assert pyplot.get_fignums() == before


def test_the_overview_opens_with_the_answer_and_shows_the_scale():
    before = dict(mpl.rcParams)
    figure = example("flchain").plot()
    pyplot.close(figure)
    assert figure.get_suptitle().startswith("On average the hazard is 1.85 times as high")
    titles = {ax.get_title("left") for ax in figure.axes}
    assert {"On which scale is the effect constant?", "What it means: the ratio"} <= titles
    assert dict(mpl.rcParams) == before


class Shares(aq.Model):
    name, contrast_name, is_ratio = "<i>own", "per cent change", True

    def residuals(self, draws, effect):
        total = effect * draws.treated + draws.control
        return aq.Residuals(effect * draws.treated / total, total)

    def contrast(self, effect):
        return 100 * (effect - 1)


def test_a_users_model_is_drawn_and_reported_in_its_own_contrast(ax):
    found = aq.analyse(aq.datasets.load("coal"), models=[Shares()])
    (row,) = aq.plots.forest(found, ax=ax).child_axes
    assert_allclose([line(row, "compatible effects")[0]], found["<i>own"].contrast_intervals)
    markup = found.to_html()
    assert "<i>own" not in markup
    assert "<i>own: its author's own conditions hold" in prose(markup)


def test_labels_stay_text_under_tex_and_without_their_glyphs(tmp_path):
    names = "<b>$a_$ 治疗", "\x1b[31m{{7*7}}"
    frame = pd.DataFrame(dict(zip(names, aq.simulate("normal", effect=1, n=9, rng=0).outcomes, strict=True)))
    found = aq.analyse(aq.Pairs.from_wide(frame, treated=names[0], control=names[1]), models="normal")
    with mpl.rc_context({"text.usetex": True}):
        before = dict(mpl.rcParams)
        markup = found.to_html(tmp_path / "report.html")
        assert dict(mpl.rcParams) == before
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == markup
    for text in (markup, found._repr_html_()):
        assert "\x1b" not in text
        assert "<b>" not in text
        assert r"\x1b[31m{{7*7}}" in text
    drawn = "".join(base64.b64decode(image).decode() for image in re.findall(r'base64,([^"]+)', markup))
    assert f">{html.escape(names[0])}</text>" in drawn
    # Warnings are errors here, and the user's own savefig is outside the library's reach.
    aq.plots.pairs(found, ax=Figure().subplots()).figure.savefig(io.BytesIO())


def test_the_command_draws_under_a_notebooks_backend_and_tex(tmp_path):
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\n")
    command = "-m adequacy analyse --example backpain --report r.html --plots out --plot-format svg"
    environment = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    done = subprocess.run([sys.executable, *command.split()], cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert {path.stem for path in (tmp_path / "out").iterdir()} == {"overview", "forest", "pvalues", "likelihoods"}


def test_threads_make_the_same_report():
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: example("backpain").to_html(), range(3))) == {page("backpain")}


def test_the_report_is_self_contained_and_complete():
    markup, diabetic = page("diabetic"), example("diabetic")
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', markup))
    assert "<script" not in markup
    assert markup.count("<figure") == markup.count("<figcaption") >= 6
    text = prose(markup)
    for expected in ("54 against 101", "By period and subgroup", "seed 0", aq.__version__):
        assert expected in text
    assert "bootstrap" not in text
    for part in diabetic.findings.parts.values():
        assert part.method.describe(part.model) in text
        assert part.method.assumptions in text
        for name, component in part.best.components.items():
            assert f"{name} {number(component.statistic)} {pvalue(component.pvalue)} {component.share:.3g}" in text


@pytest.mark.parametrize("name", aq.datasets.EXAMPLES)
def test_the_paragraphs_for_a_paper_are_short_and_have_no_advice(name):
    found = example(name)
    for paragraph in (methods.results(found, Words(found)), methods.paragraph(found, Words(found))):
        assert 10 < len(paragraph.split()) < 150
        assert "--" not in paragraph


def test_a_failed_law_takes_one_line_above_the_details():
    above = prose(page("flchain").partition('id="assumptions"')[0])
    assert above.count("Confidence set of exponential models: empty") == 1
    assert "mean-additive" not in above


def test_only_the_bootstrapped_check_is_called_so():
    found = aq.analyse(aq.simulate("additive", effect=0.4, n=15, rng=0), models="additive", n_resamples=24)
    (sentence,) = [sentence for sentence in methods.assumptions(found, Words(found)) if "bootstrap" in sentence]
    assert sentence.startswith("additive:")
    assert "n_resamples=24" in methods.python_call(found)


@pytest.mark.parametrize("options", [{}, {"method": "balance", "shape": 1.2}, {"models": ["additive", "time-ratio"]}])
def test_the_call_in_the_report_repeats_the_analysis(options):
    found = aq.analyse(aq.simulate("additive", effect=0.4, n=30, rng=0), **options)
    again = eval(methods.python_call(found), {"adequacy": aq, "pairs": found.pairs})
    assert again.summary() == found.summary()


def test_the_figures_never_reach_into_the_equations_or_test_a_type_of_model():
    report = Path(figures.__file__).parent
    drawing = [*report.glob("plots/*.py"), *(report / f"{name}.py" for name in ("figures", "details", "methods"))]
    pattern = r"\.problem\b|(kind|method)\.name [=!]=|isinstance\(\S*model"
    assert {bool(re.search(pattern, path.read_text(encoding="utf-8"))) for path in drawing} == {False}
