"""A methods paragraph with the study's own figures."""

from collections import Counter
from collections.abc import Iterator

from claimloop.report.numbers import counted, decimal, listed, percent
from claimloop.report.results import NOT_FINDINGS, Results, Row

_REFERENCES = {
    "Chausson et al.": "Chausson, S., Fourcade, M., Harding, D. J., Ross, B., & Renard, G. (2026). The "
    "insight-inference loop: Efficient text classification via natural language inference and threshold-tuning. "
    "Sociological Methods & Research, 55(2), 568–615. doi:10.1177/00491241251326819",
    "Fay & Feuer": "Fay, M. P., & Feuer, E. J. (1997). Confidence intervals for directly standardized rates: "
    "A method based on the gamma distribution. Statistics in Medicine, 16(7), 791–801.",
    "Laurer et al.": "Laurer, M., van Atteveldt, W., Casas, A., & Welbers, K. (2023). Building efficient "
    "universal classifiers with natural language inference. arXiv:2312.17543",
}
_RULES = {
    "bisection": "a threshold on the score, found by probabilistic bisection",
    "learned": "a Bayesian logistic regression on the score and a sentence embedding ({embedding}), "
    "in place of their single threshold",
}
_ORIGINS = {"person": "by {coders}", "model": "by a language model"}


def methods(results: Results) -> tuple[str, list[str]]:
    """The paragraph, and the works that it cites."""
    parts = [_corpus, _scoring, _calibration, _screen, _audit] if results.claims else [_corpus]
    paragraph = " ".join(sentence for part in parts for sentence in part(results))
    return paragraph, [reference for name, reference in _REFERENCES.items() if name in paragraph]


def _corpus(results: Results) -> Iterator[str]:
    (read, *steps), corpus = results.rows("flow"), results.settings.corpus
    documents = counted([read, *steps][-1]["remaining"], "document")
    if steps:
        reasons = "; ".join(f"{step['step']}: {step['excluded']:,}" for step in steps)
        excluded = sum(step["excluded"] for step in steps)
        yield f"Of {counted(read['remaining'], 'row')} read, we excluded {excluded:,} ({reasons}), which left {documents}."
    else:
        yield f"We analysed {documents}; none was excluded."
    if corpus.keywords:
        yield f"A document had to contain {listed([f'“{word}”' for word in corpus.keywords], 'or')}, and shares are among these keyword hits."
    if corpus.languages:
        yield f"Texts detected as in a language other than {listed(corpus.languages, 'or')} were not analysed."
    if span := results.span():
        yield f"Series run from {span[0]} to {span[1]} and are given by {results.period} ({results.about['timezone']})."
    if left_out := results.about["left_out"]:
        yield f"These results are incomplete. {left_out}"


def _scoring(results: Results) -> Iterator[str]:
    about, claims, totals = results.about, _claims(results), results.claims[0]
    yield (
        f"We measured {counted(len(claims), 'claim')} with claimloop {about['claimloop']}, which follows the "
        "insight-inference loop of Chausson et al. (2026)."
    )
    cited = (
        "; Laurer et al., 2023"
        if about["model"].startswith("MoritzLaurer/") and "zeroshot" in about["model"]
        else ""
    )
    yield (
        f"A natural language inference model ({about['model']}, revision {(about['revision'] or '')[:12]}{cited}) "
        "scored how far a text entails each claim."
    )
    if totals["total_passages"] > totals["total_documents"]:
        yield (
            f"Long documents were split into sentences, which gave {totals['total_passages']:,} passages in all; "
            "a document matches if any of its passages does."
        )
    current = {claim["text"] for claim in claims}
    if tried := {row["wording"] for row in results.rows("wordings")} - current:
        yield f"We tried and set aside {counted(len(tried), 'other wording')}."
    for measure in results.claims:
        if measure["kind"] == "measure":
            yield f"The measure {measure['claim']} counts documents that match {measure['text']}."


def _calibration(results: Results) -> Iterator[str]:
    claims = _claims(results)
    if fitted := [claim for claim in claims if claim["state"] != "uncalibrated"]:
        rule = _RULES[fitted[0]["method"]].format(embedding=results.about["embedding"])
        sizes = sorted({claim["answers"] for claim in fitted})
        each = str(sizes[0]) + (f" to {sizes[-1]}" if len(sizes) > 1 else "")
        answers = [
            a
            for claim in fitted
            for a in results.rows("answers", claim=claim["claim"], purpose="calibration")
        ]
        yield f"Matches were decided by {rule}, calibrated on {each} actively chosen texts per claim, labelled {_by(answers)}."
        yield "Calibration bands show the uncertainty of the threshold (95%), not classification error."
    for row in results.rows("agreement"):
        yield (
            f"On {counted(row['questions'], row['purpose'] + ' question')} for {row['claim']} that several coders answered, "
            f"Krippendorff's alpha was {decimal(row['alpha'])} (raw agreement {decimal(row['raw'])}, "
            f"positive agreement {decimal(row['positive'])})."
        )
    verdicts = {
        "calibrated": "Passed the calibration checks",
        "flagged": "Flagged by a calibration check, and to be read with care",
        "failed": "Failed the calibration checks, and not reported as findings",
        "uncalibrated": "Not calibrated, and not reported as findings",
    }
    for state, words in verdicts.items():
        if those := [_named(claim) for claim in claims if claim["state"] == state]:
            yield f"{words}: {'; '.join(those)}."


def _named(claim: Row) -> str:
    found = (
        ""
        if claim["state"] in NOT_FINDINGS
        else f", {counted(claim['documents'], 'matching document')}, {percent(claim['share'])}"
    )
    return f"“{claim['text'].rstrip('.')}” ({claim['claim']}{found})"


def _screen(results: Results) -> Iterator[str]:
    screened = [claim for claim in _claims(results) if claim["read_share"] < 1]
    if not screened:
        yield "The model read every text for every claim."
        return
    read = sum(claim["read_share"] for claim in _claims(results)) / len(_claims(results))
    yield f"A screen on sentence embeddings chose the {percent(read)} of text–claim pairs that the model read; unread pairs count as no match."
    if known := [claim for claim in screened if claim["recall"] is not None]:
        figures = "; ".join(f"{claim['claim']} {_interval(claim, 'recall')}" for claim in known)
        yield f"From a random sample of the rest, the screen's recall of the model's matches was estimated as: {figures}."


def _audit(results: Results) -> Iterator[str]:
    audits = {row["claim"]: row for row in results.rows("audits", complete=True)}
    audited = [
        claim for claim in results.claims if claim["claim"] in audits and claim["estimate"] is not None
    ]
    if audited:
        answers = [a for name in audits for a in results.rows("answers", claim=name, purpose="audit")]
        yield (
            f"To correct for classification error, a stratified probability sample of a size fixed in advance was labelled {_by(answers)}, "
            "blind to the model's predictions; intervals are 95%, after Fay & Feuer (1997)."
        )
    for claim in audited:
        name = claim["claim"]
        metrics = {
            row["metric"]: row for row in results.rows("accuracy", claim=name) if row["estimate"] is not None
        }
        words = {"precision": "precision", "recall": "recall", "f1": "F1"}
        accuracy = "".join(
            f", {word} {_interval(metrics[metric], 'estimate')}"
            for metric, word in words.items()
            if metric in metrics
        )
        state = "" if claim["state"] == "calibrated" else f", {claim['state']}"
        yield (
            f"For {name} ({counted(audits[name]['size'], 'document')}{state}), corrected prevalence was {percent(claim['estimate'])} "
            f"[{percent(claim['estimate_low'])}, {percent(claim['estimate_high'])}]{accuracy}."
        )
        yield from filter(None, [claim.get("estimate_note")])
        if facets := [row["facet"] for row in results.rows("error_tests", claim=name, differs=True)]:
            yield f"Its errors differed by {listed(facets)} (p < 0.05)."
    if rest := [
        claim["claim"]
        for claim in results.claims
        if claim not in audited and claim["state"] not in NOT_FINDINGS
    ]:
        yield f"No audit is complete for {listed(rest, 'or')}, whose counts are not corrected for classification error."


def _claims(results: Results) -> list[Row]:
    return [claim for claim in results.claims if claim["kind"] == "claim"]


def _interval(row: Row, name: str) -> str:
    return f"{decimal(row[name])} [{decimal(row[f'{name}_low'])}, {decimal(row[f'{name}_high'])}]"


def _by(answers: list[Row]) -> str:
    """Who gave the answers. A model's labels never pass for a person's."""
    coders = counted(len({a["coder"] for a in answers if a["origin"] == "person"}), "coder")
    origins = Counter(_ORIGINS.get(a["origin"], "in a label file") for a in answers)
    return listed([words.format(coders=coders) for words, _ in origins.most_common()])
