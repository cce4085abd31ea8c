"""A methods paragraph with the study's own figures."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from claimloop.plurals import counted
from claimloop.report.numbers import decimal, listed, percent
from claimloop.report.results import NOT_FINDINGS, Results, Row

_REFERENCES = {
    "Chausson et al.": "Chausson, S., Fourcade, M., Harding, D. J., Ross, B., & Renard, G. (2026). The "
    "insight-inference loop: Efficient text classification via natural language inference and "
    "threshold-tuning. Sociological Methods & Research, 55(2), 568–615. doi:10.1177/00491241251326819",
    "Fadda et al.": "Fadda, M., Motta, E., Osborne, F., Reforgiato Recupero, D., & Salatino, A. Integrating "
    "large language models and knowledge graphs to capture political viewpoints in news media.",
    "Fay and Feuer": "Fay, M. P., & Feuer, E. J. (1997). Confidence intervals for directly standardized "
    "rates: A method based on the gamma distribution. Statistics in Medicine, 16(7), 791–801.",
    "Laurer et al.": "Laurer, M., van Atteveldt, W., Casas, A., & Welbers, K. (2023). Building efficient "
    "universal classifiers with natural language inference. arXiv:2312.17543",
}
_RULES = {
    "bisection": "a threshold on the score, found by probabilistic bisection",
    "learned": "a Bayesian probit regression on the score and a sentence embedding ({embedding})",
}
_ORIGINS = {"person": "by {coders}", "model": "by a language model"}
_STATES = {
    "calibrated": "These {kind}s passed the calibration checks",
    "flagged": "These were flagged by a calibration check, and should be read with care",
    "failed": "These failed the calibration checks, and are not reported as findings",
    "uncalibrated": "These were not calibrated, and are not reported as findings",
}
_CONTEXTS = {
    "text": "its words alone",
    "sentences": "its words and the sentences around them, which may name the speaker",
    "actor": "its words and a description of the speaker",
    "both": "its words, the sentences around them and a description of the speaker",
}
_METRICS = {"precision": "precision", "recall": "recall", "f1": "F1"}


def methods(results: Results) -> tuple[str, list[str]]:
    """The paragraph, and the works that it cites."""
    parts = [_corpus, _scoring, _types, _calibration, _screen, _audit] if results.claims else [_corpus]
    sentences = [sentence for part in parts for sentence in part(results)]
    if results.of_viewpoints.claims:
        parts = [_classification, _calibration, _audit]
        sentences += [sentence for part in parts for sentence in part(results.of_viewpoints)]
    paragraph = " ".join([*sentences, *_statements(results)])
    return paragraph, [reference for name, reference in _REFERENCES.items() if name in paragraph]


def _corpus(results: Results) -> Iterator[str]:
    (read, *steps), corpus = results.rows("flow"), results.settings.corpus
    documents = counted([read, *steps][-1]["remaining"], "document")
    if steps:
        rows, excluded = counted(read["remaining"], "row"), sum(step["excluded"] for step in steps)
        reasons = "; ".join(f"{step['step']}: {step['excluded']:,}" for step in steps)
        yield f"Of {rows} read, we excluded {excluded:,} ({reasons}), which left {documents}."
    else:
        yield f"We analysed {documents}; none was excluded."
    if corpus.keywords:
        words = listed([f"“{word}”" for word in corpus.keywords], "or")
        yield f"A document had to contain {words}, and shares are among these keyword hits."
    if corpus.languages:
        languages = listed([{"en": "English"}.get(code, f"“{code}”") for code in corpus.languages], "or")
        yield f"Documents were kept unless clearly in a language other than {languages}."
    if span := results.span():
        yield f"Series run from {span[0]} to {span[1]}, by {results.period} ({results.about['timezone']})."
    if left_out := results.about["left_out"]:
        yield f"These results are incomplete. {left_out}"


def _scoring(results: Results) -> Iterator[str]:
    about, claims, totals = results.about, _claims(results), results.claims[0]
    yield (
        f"We measured {counted(len(claims), 'claim')} with claimloop {about['claimloop']}, which follows the "
        "insight-inference loop of Chausson et al. (2026)."
    )
    model = f"{about['model']}, revision {(about['revision'] or '')[:12]}"
    if model.startswith("MoritzLaurer/") and "zeroshot" in model:
        model += "; Laurer et al., 2023"
    yield f"A natural language inference model ({model}) scored how far a text entails each claim."
    if totals["total_passages"] > totals["total_documents"]:
        yield (
            f"Long documents were split into sentences, which gave {totals['total_passages']:,} passages in "
            "all; a document matches if any of its passages does."
        )
    if tried := {row["wording"] for row in results.rows("wordings")} - set(
        results.settings.definitions.values()
    ):
        yield f"We tried and set aside {counted(len(tried), 'other wording')}."
    for measure in results.claims:
        if measure["kind"] == "measure":
            yield f"The measure {measure['claim']} counts documents that match {measure['text']}."


def _types(results: Results) -> Iterator[str]:
    if not (filters := results.rows("type_filters")):
        return
    own = results.settings.sentence_types and results.settings.sentence_types.model
    model = "a model that we trained" if own else "claimloop's built-in model"
    yield f"Sentences were sorted into assertions, predictions, opinions and others by {model}."
    for row in filters:
        kept = listed([f"“{name}”" for name in row["kept_types"].split(", ")], "or")
        lost = f"{row['passages_removed']:,} of {counted(row['passages'], 'passage')}"
        if row["claim"]:
            yield f"A match of {row['claim']} needed a sentence of type {kept}, which removed {lost}."
        else:
            yield f"The {lost} without a sentence of type {kept} were not scored, and count as no match."


def _calibration(results: Results) -> Iterator[str]:
    claims = _claims(results)
    if fitted := [claim for claim in claims if claim["state"] != "uncalibrated"]:
        rule = _RULES[fitted[0]["method"]].format(embedding=results.about["embedding"])
        sizes = sorted({claim["answers"] for claim in fitted})
        each = str(sizes[0]) + (f" to {sizes[-1]}" if len(sizes) > 1 else "")
        yield (
            f"Matches were decided by {rule}, calibrated on {each} actively chosen texts per "
            f"{_kind(results)}, labelled {_by(results, fitted, 'calibration')}. Calibration bands show the "
            "uncertainty of the threshold (95%), not classification error."
        )
    for row in (row for claim in results.claims for row in results.rows("agreement", claim=claim["claim"])):
        yield (
            f"On {counted(row['questions'], row['purpose'] + ' question')} for {row['claim']} that several "
            f"coders answered, Krippendorff's alpha was {decimal(row['alpha'])} (raw agreement "
            f"{decimal(row['raw'])}, positive agreement {decimal(row['positive'])})."
        )
    for state, words in _STATES.items():
        if those := [_named(claim, results.item) for claim in claims if claim["state"] == state]:
            yield f"{words.format(kind=_kind(results))}: {'; '.join(those)}."


def _named(claim: Row, item: str) -> str:
    about = [claim["claim"]]
    if claim["state"] not in NOT_FINDINGS:
        about += [counted(claim[f"{item}s"], f"matching {item}"), percent(claim["share"])]
    return f"“{claim['text'].rstrip('.')}” ({', '.join(about)})"


def _screen(results: Results) -> Iterator[str]:
    claims = _claims(results)
    if not (screened := [claim for claim in claims if claim["read_share"] < 1]):
        other = " other" if results.settings.corpus.sentence_types else ""
        yield f"The model read every{other} text for every claim."
        return
    read = sum(claim["read_share"] for claim in claims) / len(claims)
    yield f"The model read the {percent(read)} of text–claim pairs that a screen chose, and no others."
    if known := [f"{c['claim']} {_interval(c, 'recall')}" for c in screened if c["recall"] is not None]:
        yield f"Its recall of the model's matches, estimated from random samples, was: {'; '.join(known)}."


def _audit(results: Results) -> Iterator[str]:
    audited = [claim for claim in results.claims if claim["estimate"] is not None]
    if audited:
        yield (
            "To correct for classification error, a stratified probability sample of a size fixed in advance "
            f"was labelled {_by(results, audited, 'audit')}. The 95% intervals extend Clopper and Pearson's "
            "to strata in the manner of Fay and Feuer (1997)."
        )
    for claim in audited:
        name = claim["claim"]
        (overall,) = results.rows("estimates", claim=name, kind="all")
        about = [counted(overall["answers"], results.item), *({claim["state"]} - {"calibrated"})]
        low, high = percent(claim["estimate_low"]), percent(claim["estimate_high"])
        figures = [f"corrected prevalence was {percent(claim['estimate'])} [{low}, {high}]"]
        figures += [
            f"{_METRICS[row['metric']]} {_interval(row, 'estimate')}"
            for row in results.rows("accuracy", claim=name)
            if row["metric"] in _METRICS and row["estimate"] is not None
        ]
        yield f"For {name} ({', '.join(about)}), {listed(figures)}."
        yield from filter(None, [claim["estimate_note"]])
        if facets := [row["facet"] for row in results.rows("error_tests", claim=name, differs=True)]:
            yield f"Its errors differed by {listed(facets)} (p < 0.05)."
    if rest := [
        c["claim"] for c in results.claims if c["estimate"] is None and c["state"] not in NOT_FINDINGS
    ]:
        yield f"The counts of {listed(rest)} are not corrected for classification error."


def _classification(results: Results) -> Iterator[str]:
    settings, how = results.settings, results.settings.classification
    model = f"a natural language inference model ({how.model or results.about['model']})"
    if how.classifier == "language_model" and settings.language_model:
        model = f"a language model ({settings.language_model.name})"
    yield (
        f"Following Fadda et al., each quoted statement was classified for "
        f"{counted(len(results.claims), 'viewpoint')} by {model}, from {_CONTEXTS[how.context]}."
    )


def _statements(results: Results) -> Iterator[str]:
    if not (actors := results.tables.get("voices", pl.DataFrame())).height:
        return
    actors = actors.filter(pl.col("outlet").is_null(), split="actor")
    yield (
        f"We counted {counted(actors['total_statements'][0], 'quoted statement')} by "
        f"{counted(actors.height, 'actor')} in {counted(actors['articles'][0], 'article')}. The 95% "
        "intervals on their uncorrected shares treat articles as the sampling units, and do not cover errors "
        "of extraction or classification."
    )
    if sides := len({row["side"] for row in results.rows("outlet_sides")}):
        yield (
            f"An outlet's balance is the share of mentions that the commonest of {sides} sides leaves to "
            "the others, scaled to run from 0 to 1. Its diversity is the inverse of Simpson's index of "
            "viewpoints, over pairs of mentions from different articles."
        )


def _claims(results: Results) -> list[Row]:
    return [claim for claim in results.claims if claim["kind"] == _kind(results)]


def _kind(results: Results) -> str:
    return "claim" if results.item == "document" else "viewpoint"


def _interval(row: Row, name: str) -> str:
    return f"{decimal(row[name])} [{decimal(row[f'{name}_low'])}, {decimal(row[f'{name}_high'])}]"


def _by(results: Results, claims: list[Row], purpose: str) -> str:
    """Who gave the answers. A model's labels never pass for a person's."""
    answers = [a for claim in claims for a in results.rows("answers", claim=claim["claim"], purpose=purpose)]
    coders = counted(len({a["coder"] for a in answers if a["origin"] == "person"}), "coder")
    if purpose == "audit":
        coders += " blind to the model's predictions"
    origins = Counter(_ORIGINS.get(a["origin"], "in a label file") for a in answers)
    return listed([words.format(coders=coders) for words, _ in origins.most_common()])
