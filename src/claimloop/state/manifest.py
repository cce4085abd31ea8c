"""A bundle's manifest. A setting goes in only if it is named here: a path or an address can name a user."""

import platform
from importlib.metadata import version
from typing import Any

import polars as pl

from claimloop.adapters.hub import ModelSource
from claimloop.hashing import file_hash
from claimloop.settings import Settings
from claimloop.state.bundling import Packing
from claimloop.state.counts import period_in_use
from claimloop.state.masking import Mask
from claimloop.state.quoting import is_partial

_PACKAGES = ["claimloop", "torch", "transformers", "tokenizers", "polars", "numpy", "scipy", "spacy"]
SHARED = {
    "study": "timezone period refresh",
    "corpus": "text id time author date_order keep languages keywords retweets near_copies split "
    "sentence_types",
    "authors": "key",
    "scoring": "model embedding revision screen",
    "language_model": "model revision concurrency timeout max_tokens",
    "sentence_types": "model",
    "statements": "topic similarity outlet extractor model revision",
    "actors": "wikidata language religion ideology",
    "calibration": "method budget level",
    "team": "overlap practice",
    "audit": "breaks",
    "claims": "text codebook sentence_types",
    "measures": "any all none",
    "viewpoints": "definition claims codebook side",
    "classification": "classifier model context",
    "totals": "per name",
    "figures": "claims show period split values",
    "normalization": "over size method model shots",
}
# For what the settings are invalid without, or whose presence tells how the study was made.
STAND_INS: dict[str, dict[str, Any]] = {
    "authors": {"file": "authors"},
    "actors": {"file": "actors", "contact": "withheld@example.org"},
    "totals": {"file": "totals"},
    "normalization": {"examples": "examples"},
}


def manifest(packing: Packing) -> dict[str, Any]:
    study, mask = packing.plan.study, packing.mask
    files = [("corpus", path) for path in study.files.values()]
    others = {"authors": study.authors_file, "actors": study.actors_file, "totals": study.totals_file}
    files += [(role, path) for role, path in others.items() if path]
    models = {"scoring": study.scorer.source, "embedding": study.embedder.source}
    counting = {"period": period_in_use(packing.plan), "partial": is_partial(packing.plan, "statements")}
    if packing.has_counts:
        fields = ("period", "splits", "sampled", "partial", "has_authors")
        counting = {name: getattr(packing.counted, name) for name in fields}
    more = {}
    if study.settings.statements and (source := (study.extracting_model or study.tagger).source):
        models["statements"] = source
    if study.typer.model:
        models["sentence_types"] = ModelSource(study.typer.model, study.root)
    if packing.has_viewpoints:
        more["counting_statements"] = counting | {"splits": packing.splits}
        if source := study.classifier(next(iter(study.settings.viewpoints))).model.source:
            models["classification"] = source
    return more | {
        "title": study.root.name,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
        "models": {
            role: {"name": mask.model(source.name), "revision": source.revision}
            for role, source in models.items()
        },
        "inputs": [
            {"role": role, "bytes": path.stat().st_size, "sha256": file_hash(path)} for role, path in files
        ],
        "settings": shared_settings(study.settings, mask),
        "listed_columns": mask.listed,
        "counting": counting,
    }


def shared_settings(settings: Settings, mask: Mask) -> dict[str, Any]:
    def shared(section: str, table: dict[str, Any]) -> dict[str, Any]:
        kept = {key: table[key] for key in SHARED[section].split()}
        kept |= {key: mask.model(kept[key]) for key in ("model", "embedding") if kept.get(key)}
        if "values" in kept:
            kept["values"] = mask.group(kept["split"], pl.Series(kept["values"], dtype=pl.String)).to_list()
        return kept | {key: other for key, other in STAND_INS.get(section, {}).items() if table[key]}

    given = settings.model_dump(mode="json", include=set(SHARED))
    given["scoring"] |= {"model": settings.model, "embedding": settings.embedding}
    found: dict[str, Any] = {}
    for section, own in given.items():
        if section in ("claims", "measures", "viewpoints"):
            found[section] = {name: shared(section, table) for name, table in own.items()}
        elif isinstance(own, list):
            found[section] = [shared(section, table) for table in own]
        elif own:
            found[section] = shared(section, own)
    found["corpus"]["files"] = ["corpus"]
    return found
