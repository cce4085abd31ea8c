from itertools import permutations

import polars as pl
import pytest
import town
from hypothesis import given
from hypothesis import strategies as st

import claimloop
from claimloop.calibration.agreement import agreement
from claimloop.calibration.consensus import shared


def alpha_by_pairs(questions):
    """Krippendorff's definition, one pair of answers at a time."""
    units = [unit for q in questions if len(unit := [value for value in q if value is not None]) > 1]
    values = [value for unit in units for value in unit]
    observed = sum((a != b) / (len(unit) - 1) for unit in units for a, b in permutations(unit, 2))
    expected = sum(a != b for a, b in permutations(values, 2)) / max(len(values) - 1, 1)
    return 1 - observed / expected if expected else None


def by_question(ratings):
    return ratings.group_by("id").agg(pl.col("answer") == "yes")["answer"].to_list()


@given(st.lists(st.lists(st.sampled_from([True, False, None]), max_size=5), max_size=12))
def test_alpha_follows_its_definition_with_any_answers_missing(questions):
    assert agreement(questions).alpha == pytest.approx(alpha_by_pairs(questions))


def test_two_coders_who_nearly_always_answer_no_agree_only_in_the_raw():
    found = agreement([[False, False]] * 96 + [[True, False], [False, True]] * 2)
    assert (found.raw, found.positive, found.disagreements) == (0.96, 0, 4)
    assert found.alpha < 0


@given(st.integers(0, 60), st.floats(0, 1))
def test_the_shared_questions_keep_their_share_and_stay_as_more_are_asked(count, share):
    chosen = shared(range(count), share)
    assert 0 <= len(chosen) - share * count <= 1
    assert shared(range(count + 7), share)[: len(chosen)] == chosen


def test_eight_ratings_of_news_on_warming(shared_data, tmp_path):
    folder = shared_data / "labelled" / "warming"
    ratings = pl.read_csv(folder / "ratings.csv")
    everything = agreement(by_question(ratings))
    yes = ratings.group_by("id").agg((pl.col("answer") == "yes").mean())["answer"]
    fleiss = 1 - (yes * (1 - yes)).mean() * 8 / 7 / (yes.mean() * (1 - yes.mean()))
    assert (everything.questions, everything.alpha) == (len(yes), pytest.approx(fleiss, abs=1e-3))

    pl.read_csv(folder / "corpus.csv").head(50).with_columns(time=pl.lit("2020-01-01")).write_csv(
        tmp_path / "corpus.csv"
    )
    settings = (folder / "study.toml").read_text().replace("[corpus]", '[corpus]\ntime = "time"')
    (tmp_path / "study.toml").write_text(f'{settings}\n[scoring]\nmodel = "{town.SMALL_MODEL}"\n')
    claimloop.calibrate(tmp_path, labels=folder / "ratings.csv", budget=15)
    asked = town.query(tmp_path, "SELECT DISTINCT doc_id AS id FROM answers")
    published = town.query(tmp_path, "SELECT questions, alpha FROM agreement").rows()
    assert published == [
        (asked.height, pytest.approx(alpha_by_pairs(by_question(ratings.join(asked, on="id")))))
    ]
    counts = town.query(tmp_path, "SELECT sum(documents) AS n FROM coder_series GROUP BY coder")["n"]
    assert len(counts) == 8 and counts.n_unique() > 1
