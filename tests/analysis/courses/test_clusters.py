from collections import Counter
from itertools import groupby, permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from oculab.analysis.clusters import against_zero, between_groups
from oculab.analysis.models.general.course_tests import effects_in_time


def wandering(rng, *shape):
    return np.cumsum(rng.normal(size=shape), axis=-1)


def heaviest(values, threshold):
    sides = np.sign(values) * (abs(values) > threshold)
    runs = groupby(zip(sides, values), lambda pair: pair[0])
    return max([abs(sum(value for _, value in run)) for side, run in runs if side], default=0)


def agrees(result, observed, shuffled):
    assert result.is_exact
    assert abs(result.clusters[0].mass) == pytest.approx(observed)
    assert result.clusters[0].p == pytest.approx(np.mean(np.array(shuffled) >= observed - 1e-6))


@pytest.mark.parametrize("seed", range(3))
def test_few_participants_get_the_p_of_every_sign_tried_by_hand(seed):
    scores = wandering(np.random.default_rng(seed), 7, 20) + 3
    scores[0, 4:9] = np.nan
    count = np.isfinite(scores).sum(axis=0)

    def mass(values):
        t = np.nanmean(values, axis=0) / np.nanstd(values, axis=0, ddof=1) * np.sqrt(count)
        return heaviest(t, stats.t.ppf(0.975, count - 1))

    turned = [mass(scores * np.array(signs)[:, None]) for signs in product([1, -1], repeat=7)]
    agrees(against_zero(scores[:, None]), mass(scores), turned)


@pytest.mark.parametrize("groups", [(0, 1, 0, 1, 1, 0, 1), (0, 1, 2, 2, 1, 0)])
@pytest.mark.parametrize("apart", [5, 50])
def test_few_in_groups_get_the_larger_p_of_every_labelling_and_every_resample_tried_by_hand(groups, apart):
    labels, levels = np.array(groups), max(groups) + 1
    scores = wandering(np.random.default_rng(1), len(labels), 12) + apart * labels[:, None]
    critical = stats.chi2.ppf(0.95, levels - 1)

    def split(labels):
        return [scores[labels == level] for level in range(levels)]

    def mass(parts):
        means, errors = np.array([[part.mean(0), part.var(0, ddof=1) / len(part) + 1e-9] for part in parts]).swapaxes(
            0, 1
        )
        if levels == 2:
            t = (means[1] - means[0]) / np.sqrt(errors.sum(0))
            df = errors.sum(0) ** 2 / sum(error**2 / (len(part) - 1) for error, part in zip(errors, parts))
            return heaviest(np.sign(t) * np.sqrt((df - 0.5) * np.log1p(t**2 / df)), np.sqrt(critical))
        weights = 1 / errors
        squares = (weights * (means - np.average(means, 0, weights)) ** 2).sum(0)
        df = 8 / (3 * ((1 - weights / weights.sum(0)) ** 2).sum(0))  # Each group has one degree of freedom.
        return heaviest(df * np.log1p(squares / df), critical)

    def resamples(part):
        draws = Counter(tuple(sorted(each)) for each in product(range(len(part)), repeat=len(part)))
        return [(part[list(draw)] - part.mean(0), ways / draws.total()) for draw, ways in draws.items()]

    observed = mass(split(labels))
    shuffled = np.mean([mass(split(np.array(each))) >= observed - 1e-6 for each in set(permutations(groups))])
    drawn = (zip(*each) for each in product(*map(resamples, split(labels))))
    resampled = sum(np.prod(chances) for parts, chances in drawn if mass(parts) >= observed)
    result = between_groups(scores[:, None], labels)
    assert abs(result.clusters[0].mass) == pytest.approx(observed, rel=1e-4)
    assert result.clusters[0].p == pytest.approx(max(shuffled, resampled), abs=0.012 if resampled > shuffled else 1e-9)
    assert result.is_exact and result.least_p == pytest.approx(1 / 35 if levels == 2 else 1 / 2)


@pytest.mark.parametrize(("levels", "least"), [(3, 25 / 729), (4, 417 / 6561)])
def test_groups_of_three_say_what_p_no_effect_can_get_under(levels, least):
    """One resample in nine repeats a single participant of three."""
    groups = np.repeat(range(levels), 3)
    result = between_groups(
        wandering(np.random.default_rng(0), len(groups), 12)[:, None] + 200 * groups[:, None, None], groups
    )
    assert result.least_p == pytest.approx(least) and result.clusters[0].p == pytest.approx(least, abs=0.01)


def test_a_small_noisy_group_with_rare_looks_keeps_the_nominal_rate():
    """Permutations alone find a difference in over a tenth of these."""
    rng, groups, found = np.random.default_rng(0), np.repeat([0, 1], [6, 14]), []
    for _ in range(600):
        walks = wandering(rng, 20, 16, 30)
        looks = walks[..., 10:] - walks[..., :-10] > 3.2
        scores = np.where(groups[:, None] == 0, looks[:, :4].mean(axis=1), looks.mean(axis=1))
        found.append(any(each.p < 0.05 for each in between_groups(scores[:, None], groups, permutations=100).clusters))
    assert 0.01 < np.mean(found) < 0.065


def test_flat_curves_give_no_cluster_and_identical_ones_a_finite_mass():
    assert against_zero(np.zeros((8, 1, 5))).clusters == []
    assert between_groups(np.ones((8, 1, 5)), np.arange(8) % 2).clusters == []
    (cluster,) = against_zero(np.ones((8, 1, 5))).clusters
    assert np.isfinite(cluster.mass) and cluster.p == 1 / 128


def design_of(people, **factors):
    rows = pd.DataFrame(product(range(people), *factors.values()), columns=["participant", *factors])
    return rows.assign(group=rows.participant % 2).astype(dict.fromkeys([*factors, "group"], "category"))


def test_three_levels_have_the_f_of_an_anova_in_each_bin():
    design = design_of(9, load=[1, 2, 3])
    values = np.random.default_rng(0).normal(size=(27, 1)) + design.load.cat.codes.to_numpy()[:, None]
    table = values.reshape(9, 3) - values.reshape(9, 3).mean(axis=1, keepdims=True)
    ratio = 9 * table.mean(axis=0).var(ddof=1) / (((table - table.mean(axis=0)) ** 2).sum() / 16)
    assert effects_in_time(design, values, ["load"])[0].heaviest.mass == pytest.approx(ratio)


def test_each_effect_of_a_mixed_design_is_found_where_it_is():
    design = design_of(16, load=["low", "mid", "top"])
    values = np.random.default_rng(0).normal(size=(len(design), 30)) / 2
    values[design.load == "top", :8] += 2
    values[design.group == 1, 10:18] -= 2
    values[:, 20:] += 2 * np.c_[(design.group.astype(int) - 0.5) * (design.load.cat.codes - 1)]
    tests = effects_in_time(design, values, ["load", "group"])
    found = {(test.factors, test.contrast): test.heaviest for test in tests if test.p < 0.05}
    assert {key: (each.first // 10, each.mass > 0) for key, each in found.items() if key[0] != ("group",)} == {
        (("load",), ""): (0, True),
        (("load",), "top - low"): (0, True),
        (("load",), "top - mid"): (0, True),
        (("group", "load"), ""): (2, True),
    }
    between = found[("group",), "1 - 0"]
    assert between.mass < 0 and between.first <= 10 and 17 <= between.last < 22


def test_a_participant_without_a_condition_is_named():
    design = design_of(8, load=[1, 2]).iloc[1:]
    (test,) = effects_in_time(design, np.random.default_rng(0).normal(size=(15, 4)), ["load"])
    assert (test.participants, test.left_out) == (7, ["0"])


def test_a_group_of_two_is_not_tested():
    design = design_of(12, load=[1]).assign(group=pd.Categorical([0] * 2 + [1] * 10))
    (test,) = effects_in_time(design, np.random.default_rng(0).normal(size=(12, 4)), ["group"])
    assert test.result is None


@pytest.mark.stress
def test_the_nominal_rate_holds_on_real_noise(real_data):
    from time_courses import false_positives

    rates = false_positives(real_data, studies=1000)
    print(rates)
    assert max(rates.values()) < 0.05 + 3 * np.sqrt(0.05 * 0.95 / 1000), rates
