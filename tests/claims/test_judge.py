import subprocess
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from recorder.claims.judge import judge
from recorder.claims.judge.clauses import cuts, sentences_of
from recorder.claims.judge.conditions import dropped_conditions
from recorder.claims.judge.readings import key_sentences, readings
from recorder.claims.judge.weighing import ACCEPTED_FROM, weigh
from recorder.model.errors import InputError

FEE = "Adults pay 240 euros."
FILLER = [f"Room {number} is upstairs." for number in range(30)]


class Scorer:
    """Reads so many words, and by default finds a statement entailed where it stands word for word."""

    name = "literal@1"

    def __init__(self, score=lambda evidence, statement: float(statement.rstrip(".") in evidence), words=40):
        self.score, self.words = score, words

    def fits(self, evidence, statement):
        return len(f"{evidence} {statement}".split()) <= self.words

    def entailment(self, evidence, statement):
        assert self.fits(evidence, statement)
        return self.score(evidence, statement)


def test_rows_and_headings_are_sentences():
    text = "Fees\n\nAdult | Fee: 240 euros\nAsk Dr. Lee. Pay online."
    assert sentences_of(text) == ["Fees", "Adult | Fee: 240 euros", "Ask Dr. Lee.", "Pay online."]


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("Adults pay more, and children pay less.", [("Adults pay more", "children pay less.")]),
        ("Adults pay more. Children pay less.", [("Adults pay more.", "Children pay less.")]),
        ("It costs 5 euros, which covers postage.", [("It costs 5 euros", "which covers postage.")]),
        ("Adults and children pay the same.", []),
        ("On March 1, 2026, the fee is 1,200 euros.", []),
    ],
)
def test_a_claim_is_cut_between_clauses_only(claim, expected):
    assert cuts(claim) == expected


def test_key_sentences_cover_each_part_of_the_claim():
    evidence = [*["Adults pay the annual fee."] * 4, *FILLER, "Permits are transferable."]
    assert len(evidence) - 1 in key_sentences("Adults pay the annual fee and may transfer it.", evidence)


def test_every_sentence_is_read_beside_the_key_ones_and_in_order():
    evidence = [*FILLER[:15], FEE, *FILLER[15:]]
    texts = [text.split("\n") for text in readings(FEE, evidence, lambda text: len(text.split()) <= 40)]
    assert len(texts) > 2
    assert {sentence for text in texts for sentence in text} == set(evidence)
    assert all(FEE in text and text == sorted(text, key=evidence.index) for text in texts)


def test_a_short_passage_is_read_once():
    assert readings(FEE, [FEE, "Pay online."], lambda text: True) == [f"{FEE}\nPay online."]


@pytest.mark.parametrize(
    ("score", "status"),
    [(ACCEPTED_FROM, "supported"), (ACCEPTED_FROM - 0.001, "unsupported")],
)
def test_the_score_decides(score, status):
    assert weigh(FEE, ["Adult | Fee: 240 euros"], Scorer(lambda *_: score))[:2] == (status, score)


def test_support_is_found_at_the_end_of_long_evidence():
    assert weigh(FEE, [" ".join(FILLER), FEE], Scorer()) == ("supported", 1.0, ())


def test_an_exception_far_from_the_rule_is_not_cut_off():
    scorer = Scorer(lambda evidence, _: 0.1 if "withdrawn" in evidence else 1.0)
    assert weigh(FEE, [FEE, *FILLER, "That was withdrawn."], scorer) == ("unsupported", 0.1, (FEE,))


@pytest.mark.parametrize(
    ("claim", "passages"),
    [
        pytest.param("Adults pay " * 30, [FEE], id="long claim"),
        pytest.param(FEE, [FEE, *FILLER, "Word " * 50], id="long sentence"),
        pytest.param(FEE, [FEE, *FILLER * 20], id="a whole page"),
        pytest.param(FEE, [], id="no passage"),
        pytest.param(FEE, [" \n"], id="blank passage"),
        pytest.param(" . ", [FEE], id="no words"),
    ],
)
def test_what_cannot_be_read_in_full_is_not_supported(claim, passages):
    assert weigh(claim, passages, Scorer(lambda *_: 1.0)) == ("unsupported", 0.0, (claim,))


def test_the_part_past_what_holds_is_named():
    weighing = weigh("Adults pay 240 euros, and it covers insurance.", [FEE], Scorer())
    assert weighing == ("partially_supported", 0.0, ("it covers insurance.",))


def test_a_clause_without_its_subject_earns_nothing():
    assert weigh("Children can join and pay 240 euros.", [FEE], Scorer()).status == "unsupported"


def test_true_clauses_do_not_make_a_true_claim():
    weighing = weigh("Adults pay 240 euros because costs have risen.", [FEE, "costs have risen."], Scorer())
    assert weighing.status == "partially_supported"


@pytest.mark.parametrize(
    ("claim", "source", "dropped"),
    [
        ("Students may apply.", "Students who are enrolled may apply.", ["who are enrolled"]),
        ("Enrolled students may apply.", "Students who are enrolled may apply.", []),
        ("A card costs 5 euros.", "A card costs 5 euros unless the card broke.", ["unless the card broke"]),
        ("You pay a fine.", "If you file after 15 May, you pay a fine.", ["If you file after 15 May"]),
        ("Residents qualify.", "You qualify if resident and retired.", ["if resident and retired"]),
        ("The mayor signed it.", "The mayor, who is retiring, signed it.", []),
        ("You must pay.", "You must pay even if you cancel.", []),
    ],
)
def test_dropped_conditions(claim, source, dropped):
    assert dropped_conditions(claim, ["Call us if the door is shut.", source]) == dropped


def test_a_dropped_condition_qualifies_what_the_model_accepts():
    weighing = weigh("Entry is free.", ["Entry is free if you book ahead."], Scorer())
    assert weighing == ("partially_supported", 1.0, ("leaving out “if you book ahead”",))


def use_model(monkeypatch, load):
    monkeypatch.setitem(
        sys.modules, "recorder.claims.judge.entailment", SimpleNamespace(EntailmentModel=load)
    )


@pytest.fixture
def loads(monkeypatch):
    """The extra seems installed. Lists the models that are loaded."""
    sources = []
    monkeypatch.setattr(judge, "find_spec", lambda name: True)
    use_model(monkeypatch, lambda source: sources.append(source) or Scorer())
    monkeypatch.delenv("RECORDER_JUDGE", raising=False)
    judge._judge.cache_clear()
    yield sources
    judge._judge.cache_clear()


def test_the_model_loads_once_and_at_first_need(loads):
    found = judge.installed_judge()
    assert loads == []
    assert found.weigh(FEE, [FEE]).status == "supported"
    assert judge.installed_judge().name == "literal@1"
    assert loads == [judge.ENGLISH_MODEL]


def test_other_languages_have_a_model_of_their_own(loads):
    for language in ("en-GB", "de", "ja"):
        judge.installed_judge(language).weigh(FEE, [FEE])
    assert loads == [judge.ENGLISH_MODEL, judge.MULTILINGUAL_MODEL]


def test_the_environment_picks_another_model_or_none(loads, monkeypatch):
    monkeypatch.setenv("RECORDER_JUDGE", "models/mine")
    judge.installed_judge().weigh(FEE, [FEE])
    assert loads == ["models/mine"]
    monkeypatch.setenv("RECORDER_JUDGE", "none")
    assert judge.installed_judge() is None


def test_without_the_extra_there_is_no_judge_and_naming_one_is_an_error(loads, monkeypatch):
    monkeypatch.setattr(judge, "find_spec", lambda name: None)
    assert judge.installed_judge() is None
    monkeypatch.setenv("RECORDER_JUDGE", "models/mine")
    with pytest.raises(InputError, match="`judge` extra"):
        judge.installed_judge()


def test_a_model_that_cannot_load_names_the_cause_and_the_way_out(loads, monkeypatch):
    def refuse(source):
        raise OSError("No space left on device")

    use_model(monkeypatch, refuse)
    with pytest.raises(InputError, match=r"No space left on device.*RECORDER_JUDGE=none"):
        judge.installed_judge().weigh(FEE, [FEE])


def test_finding_the_judge_imports_nothing_heavy():
    code = (
        "import sys; from recorder.claims.judge.judge import installed_judge; installed_judge();"
        "sys.exit('onnxruntime' in sys.modules or 'numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.skipif(not find_spec("tokenizers"), reason="needs the `judge` extra")
def test_a_real_model_tells_a_paraphrase_from_a_near_miss(monkeypatch, capfd):
    monkeypatch.setenv("RECORDER_JUDGE", small := "cross-encoder/nli-deberta-v3-small")
    real = judge.installed_judge()
    try:
        model, revision = real.name.split("@")
    except InputError as error:
        if not isinstance(error.__cause__, OSError):
            raise
        pytest.skip("the model cannot be downloaded")
    assert (model, len(revision)) == (small, 40)
    page = ["The pool shuts at 8pm on Sundays."]
    assert real.weigh("The pool closes at 8pm on Sundays.", page).status == "supported"
    assert real.weigh("The pool stays open all night on Sundays.", page).status == "unsupported"
    assert real.weigh("The pool closes " * 200, page).status == "unsupported"
    assert capfd.readouterr().out == ""
