"""Someone who uses the town's workbench through its pages and forms, without a browser."""

import json
import re
from html import unescape

import town
from fastapi.testclient import TestClient

from claimloop.state.study import Study

POSTS = town.posts().rows_by_key("id", named=True, unique=True)


def true_answer(doc_id, claim="taxes"):
    return "yes" if POSTS[doc_id]["topic"] == claim else "no"


def logged(study, **fields):
    entries = Study(study).entries
    return [entry for entry in entries if all(getattr(entry, k) == v for k, v in fields.items())]


class Form:
    def __init__(self, action, body):
        self.action = unescape(action)
        inputs = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', body)
        self.fields = {name: unescape(value) for name, value in inputs}

    @property
    def doc_id(self):
        return json.loads(self.fields["key"])[0]


class Page:
    def __init__(self, response):
        self.status, self.html, self.path = response.status_code, response.text, response.url.path
        self.words = " ".join(unescape(re.sub(r"<[^>]*>", " ", self.html)).split())
        self.forms = [
            Form(*found)
            for found in re.findall(r'<form method="post" action="([^"]*)"(.*?)</form>', self.html, re.DOTALL)
        ]
        self.question = next((form for form in self.forms if "key" in form.fields), None)
        self.undo = next((form for form in self.forms if "/undo" in form.action), None)


class Visitor:
    def __init__(self, app, name=None):
        self.client = TestClient(app, "http://localhost")
        if name:
            self.client.post("/name", data={"coder": name}, follow_redirects=False)

    def get(self, url):
        return self._once_ready(self.client.get(url))

    def post(self, url, files=None, **fields):
        return self._once_ready(self.client.post(url, data=fields, files=files))

    def send(self, form, **fields):
        return self.post(form.action, **form.fields | fields)

    def answer(self, url, count=1000, say=true_answer):
        """Answer up to `count` questions. Gives the ids asked about, and the last page."""
        page, asked = self.get(url), []
        while page.question and len(asked) < count:
            asked.append(page.question.doc_id)
            page = self.send(page.question, value=say(asked[-1]))
        return asked, page

    def _once_ready(self, response):
        while response.status_code == 202:
            response = self.client.get(response.url)
        return Page(response)
