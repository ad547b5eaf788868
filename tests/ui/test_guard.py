import http.client
import os
import re
import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest

from bodiag.ui.launch import APP
from tests import browsing

UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
UPGRADE["Sec-WebSocket-Key"] = "MDEyMzQ1Njc4OWFiY2RlZg=="


def get(url, path="/", method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request(method, path, headers=headers)
    return connection.getresponse()


@pytest.fixture(scope="module", params=["bodiag", "streamlit run"])
def started(request):
    if request.param == "bodiag":  # the environment must not be able to open it to a network
        server = browsing.dashboard(env=os.environ | {"STREAMLIT_SERVER_ADDRESS": "0.0.0.0"})
    else:
        port = browsing.free_port()
        command = [sys.executable, "-m", "streamlit", "run", APP / "app.py", f"--server.port={port}"]
        server = browsing.listening(command, port)
    with server as process:
        yield process


def test_it_listens_on_loopback_only(started):
    listeners = [c for c in psutil.Process(started.pid).net_connections() if c.status == psutil.CONN_LISTEN]
    assert {listener.laddr.ip for listener in listeners} == {"127.0.0.1"}


def test_its_own_requests_pass_and_pages_may_fetch_nothing_else(started):
    response = get(started.url, Origin=started.url)
    assert response.status == 200
    assert "connect-src 'self'" in response.headers["Content-Security-Policy"]
    assert get(started.url, "/_stcore/stream", Origin=started.url, **UPGRADE).status == 101


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "192.0.2.1"},
        {"Host": "[bad"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(started, headers):
    assert get(started.url, **headers).status == 403
    assert get(started.url, "/_stcore/stream", **headers, **UPGRADE).status == 403


def test_a_classroom_prints_a_link_and_refuses_all_that_lacks_its_token():
    env = {name: value for name, value in os.environ.items() if name != "BODIAG_TOKEN"}
    with browsing.dashboard("--host", "127.0.0.1", stdout=subprocess.PIPE, text=True, env=env) as server:
        url, token = server.url, re.search(r"\?token=(\S{20,})", server.stdout.readline())[1]
        for path in ("/", "/compare", "/?token=", "/?token=%C3%A9", f"/?token={token}x", "/media/a.csv"):
            assert get(url, path).status == 403
        assert get(url, "/_stcore/upload_file/a/b", "PUT").status == 403
        assert get(url, "/_stcore/stream", **UPGRADE).status == 403

        admitted = get(url, f"/swarm?seeds=3&token={token}")
        assert (admitted.status, admitted.headers["Location"]) == (303, "/swarm?seeds=3")
        cookie = admitted.headers["Set-Cookie"].partition(";")[0]
        assert get(url, Cookie=cookie).status == 200
        assert get(url, Cookie=cookie + "x").status == 403
        bare = {"Host": "192.0.2.1:8501", "Origin": "http://192.0.2.1:8501"}
        assert get(url, "/_stcore/stream", Cookie=cookie, **bare, **UPGRADE).status == 101
        assert get(url, Cookie=cookie, Host="other.example").status == 403
        assert get(url, Cookie=cookie, Origin="http://other.example").status == 403


def test_a_taken_port_is_explained(started):
    port = str(urlsplit(started.url).port)
    done = subprocess.run([sys.executable, "-m", "bodiag", "--port", port], capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert f"port {port}: address already in use" in done.stderr
