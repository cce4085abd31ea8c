"""Only the user's own browser gets in."""

import socket

import pytest
import town
from fastapi.testclient import TestClient

import claimloop
from claimloop.workbench.app import create_app
from claimloop.workbench.server import guard_for


@pytest.fixture
def folder(tmp_path):
    return town.write_study(tmp_path, town.posts(3))


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 303),
        ({"host": "127.0.0.1:9000", "origin": "http://127.0.0.1:9000"}, 303),
        ({"host": "[::1]:9000"}, 303),
        ({"host": "example.org"}, 400),
        ({"host": "localhost.example.org:8765"}, 400),
        ({"origin": "http://example.org"}, 403),
        ({"origin": "http://localhost:9000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 403),
    ],
)
def test_other_origins_and_host_names_are_refused(folder, headers, status):
    client = TestClient(create_app(folder), "http://localhost:8765", follow_redirects=False)
    response = client.post("/name", data={"coder": "Ada"}, headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_another_site_may_link_to_a_page_but_not_load_it(folder):
    client = TestClient(create_app(folder), "http://localhost", headers={"sec-fetch-site": "cross-site"})
    assert client.get("/name", headers={"sec-fetch-dest": "document"}).status_code == 200
    assert client.get("/name", headers={"sec-fetch-dest": "image"}).status_code == 403


def test_sharing_brings_a_token_that_leaves_the_address_bar(folder):
    guard = guard_for("lab.test")
    assert guard.token != guard_for("lab.test").token
    client = TestClient(create_app(folder, guard), "http://lab.test:8765")
    assert [client.get(url).status_code for url in ("/", "/?token=wröng", "/static/keys.js")] == [401] * 3
    assert client.post("/run", data={"job": "update"}).status_code == 401
    assert str(client.get(f"/name?token={guard.token}").url) == "http://lab.test:8765/name"
    assert client.get("/").status_code == 200
    assert client.get("/", headers={"host": "other.test:8765"}).status_code == 400


def test_a_port_in_use_is_named(folder):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(claimloop.ClaimloopError, match="--port"),
    ):
        claimloop.open_workbench(folder, taken.getsockname()[1], browser=False)
