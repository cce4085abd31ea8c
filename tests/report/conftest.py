"""One study with a little of everything: a gap, a copied peak, awkward texts, two coders and an audit."""

import shutil
from datetime import date

import polars as pl
import pytest
import town

import claimloop
from claimloop.report.results import Results
from claimloop.state.study import Study

COPIED = 'Taxes are far too high. </script><img src=x onerror="document.title=1"> https://t.example/a1'
MORE_SETTINGS = """
[totals]
file = "totals.csv"
per = "day"
name = "all the town's posts"

[[figures]]
claims = ["taxes"]
split = "channel"
show = "documents"
values = ["=1+1", "forum"]
"""


def _rows():
    usual = town.posts().filter(~pl.col("time").is_between(pl.lit("2021-09-20"), pl.lit("2021-09-27")))
    copies = town.posts(40, "2021-10-20", days=1, seed=3).with_columns(
        text=pl.lit(COPIED), author=pl.lit("user1"), channel=pl.lit("=1+1"), topic=pl.lit("taxes")
    )
    retweets = town.posts(6, days=12, seed=4).with_columns(text="RT @user3: " + pl.col("text"))
    rows = pl.concat([usual, copies, retweets])
    return rows.with_columns(link=pl.format("https://posts.example/{}/status/{}", "author", "id"))


@pytest.fixture(scope="session")
def rich(_run_once, tmp_path_factory):
    """`taxes` is calibrated and audited; `buses`, and so `complaints`, is uncalibrated. Do not change it."""
    study, rows = shutil.copytree(_run_once, tmp_path_factory.mktemp("rich") / "town"), _rows()
    rows.write_csv(study / "posts" / "first.csv")
    labels = town.truth(rows).filter(claim="taxes")
    pl.concat(labels.with_columns(coder=pl.lit(name)) for name in ("Ada Quill", "Bo Marsh")).write_csv(
        study / "gold.csv"
    )
    days = pl.date_range(date(2021, 8, 1), date(2021, 12, 31), eager=True)
    pl.DataFrame({"period": days, "total": 100}).write_csv(study / "totals.csv")
    town.edit(study, 'keep = ["channel"]', 'keep = ["channel", "link"]')
    town.edit(study, 'any = ["taxes", "buses"]\n', 'any = ["taxes", "buses"]\n' + MORE_SETTINGS)
    claimloop.calibrate(study, labels=study / "gold.csv", claims=["taxes"])
    claimloop.audit(study, labels=study / "gold.csv", claims=["taxes"], budget=100)
    return study


@pytest.fixture(scope="session")
def results(rich):
    names = town.query(rich, "SHOW TABLES")["name"]
    return Results.of(
        "town", Study(rich).settings, {name: town.query(rich, f'FROM "{name}"').lazy() for name in names}
    )
