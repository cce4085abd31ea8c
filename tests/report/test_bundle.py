import hashlib
import json
import shutil
import subprocess
import sys
import zipfile
from io import BytesIO

import polars as pl
import pytest
import town
from town import query

import claimloop
from claimloop.adapters.pseudonyms import Pseudonyms
from claimloop.estimation.rebuilding import REBUILT


@pytest.fixture(scope="module")
def bundle(rich, tmp_path_factory):
    return claimloop.export(rich, tmp_path_factory.mktemp("sent") / "bundle.zip").bundle


def table(bundle, name):
    with zipfile.ZipFile(bundle) as archive:
        return pl.read_parquet(BytesIO(archive.read(f"{name}.parquet")))


def contents(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return "\n".join(
            table(bundle, name.removesuffix(".parquet")).write_csv()
            if name.endswith(".parquet")
            else archive.read(name).decode()
            for name in archive.namelist()
        )


def test_one_command_rebuilds_every_number_without_a_model(rich, bundle):
    code = (
        "import sys; from claimloop.cli.main import app; app(sys.argv[1:], standalone_mode=False);"
        "print({'torch', 'transformers', 'dagster'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code, "rebuild", bundle], capture_output=True, text=True)
    assert f"{len(REBUILT)} tables equal" in done.stdout, done.stderr
    assert done.stdout.endswith("set()\n")
    again = shutil.move(bundle.with_name("bundle-rebuilt"), bundle.with_name("results")).parent
    for name in ("series", "prevalence", "peaks", "accuracy", "corrected_series", "flow", "agreement"):
        rows = query(rich, f"FROM {name} ORDER BY ALL").rows()
        assert rows
        assert query(again, f"FROM {name} ORDER BY ALL").rows() == rows
    figure = "results/figures/taxes.csv"
    assert (again / figure).read_bytes() == (rich / figure).read_bytes()
    assert "Taxes are too high." in (again / "results" / "report.html").read_text(encoding="utf-8")


def test_it_holds_no_text_link_id_handle_name_path_or_key(rich, bundle):
    posts, held = pl.read_csv(rich / "posts" / "first.csv", infer_schema=False), contents(bundle)
    private = {value for name in ("id", "author", "text", "link", "time", "channel") for value in posts[name]}
    private |= {"green", "Ada Quill", "first.csv", str(rich), (rich / "pseudonyms.key").read_text().strip()}
    assert not {value for value in private if value in held}
    assert "embedding_slopes" not in held


def test_its_rows_are_not_in_the_order_of_posting(bundle):
    for name in ("scores", "values", "passages"):
        month = table(bundle, f"data/{name}/2021-10")
        assert month.equals(
            month.sort([column for column in ("claim", "doc_id") if column in month], maintain_order=True)
        )
    assert not table(bundle, "data/documents")["day"].tail(50).is_sorted()


def test_the_order_of_groups_does_not_give_their_names_away(bundle):
    links = table(bundle, "published/group_totals").filter(claim="taxes", split="link")["value"]
    assert len(links) > 10
    assert links.is_sorted()


def test_the_manifest_names_the_inputs_the_models_and_the_settings(rich, bundle):
    with zipfile.ZipFile(bundle) as archive:
        manifest = json.loads(archive.read("manifest.json"))
    files = [rich / name for name in ("posts/first.csv", "accounts.csv", "totals.csv")]
    assert [file["sha256"] for file in manifest["inputs"]] == [
        hashlib.sha256(path.read_bytes()).hexdigest() for path in files
    ]
    assert manifest["models"]["scoring"]["revision"] in (rich / "study.lock").read_text()
    assert manifest["settings"]["claims"]["buses"]["text"] == "The buses are late."
    assert table(bundle, "recorded/wordings")["wording"].to_list() == ["Taxes are too high."]


def test_listed_columns_go_in_as_they_are(rich, tmp_path):
    done = claimloop.export(rich, tmp_path / "open.zip", columns=["party", "doc_id"])
    assert done.hidden == ["channel", "link"]
    assert set(table(done.bundle, "published/group_totals").filter(split="party")["value"]) == {
        "green",
        "blue",
    }
    assert set(table(done.bundle, "data/listed")["doc_id"]) == set(query(rich, "FROM documents")["doc_id"])
    assert "posts.example" not in contents(done.bundle)
    with pytest.raises(claimloop.ClaimloopError, match="Did you mean 'party'"):
        claimloop.export(rich, tmp_path / "open.zip", columns=["parti"])


def test_pseudonyms_rest_on_a_key_outside_the_cache_and_the_results(rich, bundle, tmp_path):
    key = claimloop.export(rich, tmp_path / "again.zip").key
    assert key.parent == rich
    assert table(tmp_path / "again.zip", "data/documents").equals(table(bundle, "data/documents"))
    authors = set(table(bundle, "data/documents")["author"])
    assert len(authors) == 12
    assert Pseudonyms(key).one("author", "user1") in authors
    assert Pseudonyms(tmp_path / "other.key").one("author", "user1") not in authors


def test_a_changed_threshold_shows_as_a_difference(bundle, tmp_path):
    shutil.unpack_archive(bundle, tmp_path / "unpacked")
    rules = table(bundle, "data/rules").with_columns(pl.col("^threshold.*$") * 0)
    rules.write_parquet(tmp_path / "unpacked" / "data" / "rules.parquet")
    done = claimloop.rebuild(tmp_path / "unpacked")
    assert {"matches", "series", "prevalence"} <= set(done.different)
    assert "flow" in done.same


def test_what_is_no_bundle_gets_one_message(rich, bundle, tmp_path):
    (tmp_path / "cut.zip").write_bytes(bundle.read_bytes()[:5_000])
    shutil.unpack_archive(bundle, tmp_path / "renamed")
    claims = table(bundle, "recorded/claims").with_columns(claim="../" + pl.col("claim"))
    claims.write_parquet(tmp_path / "renamed" / "recorded" / "claims.parquet")
    for path in (tmp_path / "cut.zip", tmp_path / "renamed"):
        with pytest.raises(claimloop.ClaimloopError, match="not a whole claimloop bundle"):
            claimloop.rebuild(path)
    with pytest.raises(claimloop.ClaimloopError, match="no bundle"):
        claimloop.rebuild(tmp_path / "absent.zip")
    with pytest.raises(claimloop.ClaimloopError, match="holds other files"):
        claimloop.rebuild(bundle, rich / "results")


def test_a_sample_without_times_authors_or_groups_is_rebuilt_too(study):
    for line in (
        'time = "time"',
        'author = "author"\nkeep = ["channel"]',
        '[authors]\nfile = "accounts.csv"\nkey = "author"',
    ):
        town.edit(study, line, "")
    town.edit(study, "[scoring]", '[corpus.columns."posts/*.csv"]\nid = "id"\n\n[scoring]')
    claimloop.run(study, sample=50)
    bundle = claimloop.export(study).bundle
    assert "posts/" not in contents(bundle)
    done = claimloop.rebuild(bundle)
    assert not done.different
    assert (done.folder / "figures" / "taxes.uncalibrated.partial.pdf").exists()
