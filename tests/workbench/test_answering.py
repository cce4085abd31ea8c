"""Each answer is on disk before the next question shows, and nothing loses or doubles one."""

import town
from visitor import POSTS, Visitor, logged, true_answer

import claimloop
from claimloop.state.study import Study


def test_a_visitor_gives_a_name_first_and_comes_back_to_the_question(app):
    visitor = Visitor(app)
    asking = visitor.get("/answer/buses")
    assert asking.path == "/name"
    assert "needs a name" in visitor.send(asking.forms[0], coder="  ").words
    page = visitor.send(asking.forms[0], coder="Zoë; Ng")
    assert (page.path, "as Zoë; Ng" in page.words) == ("/answer/buses", True)
    assert visitor.post("/name", coder="Zoë", then="//example.org").path == "/"


def test_a_question_shows_the_passage_and_the_codebook_but_no_score(ada):
    page = ada.get("/answer/taxes")
    assert POSTS[page.question.doc_id]["text"] in page.words
    assert "Yes if the writer says so." in page.words
    assert "score" not in page.html and "0." not in page.words


def test_a_reload_a_double_click_and_a_second_tab_double_nothing(ada, ready):
    first, second_tab = ada.get("/answer/taxes").question, ada.get("/answer/taxes").question
    assert first.doc_id == second_tab.doc_id
    following = [ada.send(form, value="yes").question.doc_id for form in (first, first, second_tab)]
    assert len(set(following)) == 1 and following[0] != first.doc_id
    assert [(entry.doc_id, entry.coder, entry.value) for entry in logged(ready)] == [
        (first.doc_id, "Ada", "yes")
    ]


def test_a_question_that_was_on_screen_can_be_answered_after_a_restart(ada, ready, open_app):
    asked, page = ada.answer("/answer/taxes", 3)
    again = Visitor(open_app(ready), "ada ")
    assert again.get("/answer/taxes").question.doc_id == page.question.doc_id
    assert "Question 5 of" in again.send(page.question, value="unsure").words
    assert [entry.doc_id for entry in logged(ready, coder="Ada")] == [*asked, page.question.doc_id]


def test_undo_brings_the_question_back_once_however_often_it_is_sent(ada, ready):
    asked, page = ada.answer("/answer/taxes", 2)
    assert [ada.send(page.undo).question.doc_id for _ in range(2)] == [asked[1]] * 2
    assert [answer.doc_id for answer in Study(ready).answers("taxes")] == asked[:1]
    assert ada.send(ada.get("/answer/taxes").undo).question.doc_id == asked[0]
    assert not Study(ready).answers("taxes")


def test_an_answer_is_refused_if_the_claim_was_reworded_meanwhile(ada, ready):
    question = ada.get("/answer/taxes").question
    assert "yes, no or unsure" in ada.send(question, value="maybe").words
    assert "names no passage" in ada.send(question, value="yes", key="[").words
    town.edit(ready, "Yes if the writer says so.", "Yes if anyone says so.")
    assert "was not saved" in ada.send(question, value="yes").words
    assert not logged(ready)


def test_the_questions_end_at_the_budget_and_ten_more_can_be_asked(ada, ready):
    town.edit(ready, "[scoring]", "[calibration]\nbudget = 4\n[scoring]")
    asked, page = ada.answer("/answer/taxes")
    assert len(asked) == 4 and "the budget is reached" in page.words and "Go on to buses" in page.words
    more, _ = ada.answer("/answer/taxes?upto=14")
    assert len(set(asked + more)) == 14


def test_questions_come_while_another_run_holds_the_study(ada, ready):
    with Study(ready).lock():
        asked, page = ada.answer("/answer/taxes", 2)
    assert len(asked) == 2 and "Updating the results" in page.words


def test_answers_from_the_terminal_count_in_an_open_workbench(ada, ready):
    ada.get("/answer/taxes")
    replies = iter(["no", "undo", None, None, "quit"])

    def ask(prompt):
        return next(replies) or true_answer(prompt.question.doc_id)

    claimloop.calibrate(ready, ask=ask, coder="Ada")
    assert "Question 3 of" in ada.get("/answer/taxes").words
