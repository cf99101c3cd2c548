"""Only the secret link makes a host: directly, through a real nginx, and from another address."""

import http.client
import os
import shutil
import socket
import stat
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from http.cookies import SimpleCookie
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.serving import PATIENCE_MS, Server
from sdhc.execution import store
from sdhc.execution.run_folder import RunFolder
from sdhc.runs.request import Request
from sdhc_ui.access import host_link

PATIENCE = PATIENCE_MS / 1000
LOCAL_LOOKING_HEADERS = {"X-Forwarded-For": "127.0.0.1", "X-Real-IP": "127.0.0.1", "Forwarded": "for=127.0.0.1"}
NGINX_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass http://127.0.0.1:{app_port};
            proxy_http_version 1.1;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection "upgrade";
        }}
    }}
}}
"""
# A range that is set aside for tests (RFC 2544).
SERVER_ADDRESS = "198.18.77.1"
CLIENT_ADDRESS = "198.18.77.2"


@dataclass
class Client:
    """What a browser sends, over sockets from `dial`. It always asks for localhost, as any client may."""

    dial: partial

    def get(self, target):
        with closing(http.client.HTTPConnection("localhost")) as connection:
            connection.sock = self.dial()
            connection.request("GET", target)
            return connection.getresponse()

    def sign_in(self, server):
        """The headers that a browser sends once it has opened the host link."""
        response = self.get(f"/?{urlsplit(server.host_link).query}")
        return {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}

    def can_delete(self, run, headers=None):
        """Whether Models, opened at this saved run, offers to delete it."""
        request = BackMsg()
        request.rerun_script.page_name = "models"
        request.rerun_script.query_string = f"run={run.stem}"
        address = "ws://localhost/_stcore/stream"
        with connect(address, sock=self.dial(), additional_headers=headers, max_queue=None) as websocket:
            websocket.send(request.SerializeToString())
            while not (message := ForwardMsg.FromString(websocket.recv(PATIENCE))).HasField("script_finished"):
                if (button := message.delta.new_element.button).label == "Delete":
                    return run.stem in button.id and not button.disabled
        raise AssertionError("The page has no Delete button.")


def on_loopback(port):
    return Client(partial(socket.create_connection, ("127.0.0.1", port)))


def save_a_run(server):
    return RunFolder(server.home / "data" / "runs").keep(store.find_run(Request(methods="base").configs()[0]))


def assert_only_the_link_makes_a_host(client, server):
    run = save_a_run(server)
    host = client.sign_in(server)
    cookie_name = host["Cookie"].partition("=")[0]
    assert client.can_delete(run, host)
    assert not client.can_delete(run)
    assert not client.can_delete(run, LOCAL_LOOKING_HEADERS)
    assert not client.can_delete(run, {"Cookie": f"{cookie_name}={'0' * 48}"})


@pytest.fixture
def nginx_port(server, tmp_path):
    if shutil.which("nginx") is None:
        pytest.skip("nginx is not on PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "nginx.conf").write_text(NGINX_CONFIG.format(port=port, app_port=server.port))
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            wait_for(tmp_path / "nginx.pid")  # It is written once the port is open.
            yield port
        finally:
            nginx.terminate()


@pytest.fixture
def namespace():
    """A network namespace whose only route is a virtual cable to SERVER_ADDRESS."""
    if sys.platform != "linux" or os.geteuid() != 0 or shutil.which("ip") is None:
        pytest.skip("a network namespace needs Linux, root and iproute2")
    name = f"sdhc{uuid.uuid4().hex[:8]}"

    def ip(command):
        subprocess.run(["ip", *command.split()], check=True, capture_output=True, text=True)

    try:
        ip(f"netns add {name}")
    except subprocess.CalledProcessError as error:
        pytest.skip(f"this machine allows no network namespace: {error.stderr}")
    try:
        ip(f"link add {name} type veth peer name client netns {name}")
        ip(f"address add {SERVER_ADDRESS}/30 dev {name}")
        ip(f"link set {name} up")
        ip(f"-n {name} address add {CLIENT_ADDRESS}/30 dev client")
        ip(f"-n {name} link set client up")
        yield Path("/run/netns") / name
    finally:
        subprocess.run(["ip", "link", "delete", name])
        ip(f"netns delete {name}")


def dial_from(namespace, port):
    """A socket stays in the namespace where it was made, so only a short-lived thread has to go there."""

    def dial():
        with namespace.open() as handle:
            os.setns(handle, os.CLONE_NEWNET)
        return socket.create_connection((SERVER_ADDRESS, port), source_address=(CLIENT_ADDRESS, 0))

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(dial).result()


def wait_for(path):
    deadline = time.monotonic() + PATIENCE
    while not path.exists():
        assert time.monotonic() < deadline, f"{path} did not appear"
        time.sleep(0.05)


def test_on_the_servers_own_machine(server):
    assert_only_the_link_makes_a_host(on_loopback(server.port), server)


def test_through_nginx(server, nginx_port):
    assert_only_the_link_makes_a_host(on_loopback(nginx_port), server)


def test_from_another_address(namespace, tmp_path):
    server = Server(tmp_path)
    server.flags.append(f"--server.address={SERVER_ADDRESS}")
    with server:
        assert f"Visitor link: http://{SERVER_ADDRESS}:{server.port}/\n" in server.log.read_text()
        assert_only_the_link_makes_a_host(Client(partial(dial_from, namespace, server.port)), server)


@pytest.mark.parametrize(
    ("asked", "left"),
    [
        ("/?{token}", "/"),
        ("/models?run=abc&{token}&set=steps%3D8&source=", "/models?run=abc&set=steps%3D8&source="),
        ("/a/your_data?{token}", "/a/your_data"),
    ],
)
def test_the_link_gives_a_cookie_and_leaves_the_address_without_its_token(server, asked, left):
    asked = asked.format(token=urlsplit(server.host_link).query)
    response = on_loopback(server.port).get(asked)
    (cookie,) = SimpleCookie(response.headers["Set-Cookie"]).values()
    assert response.status == 303
    assert urljoin(f"https://class.example{asked}", response.headers["Location"]) == f"https://class.example{left}"
    assert cookie["httponly"] and cookie["path"] == "/" and int(cookie["max-age"]) > 0


@pytest.mark.parametrize("token", ["", "0" * 48, "%C3%A9%FF"])
def test_a_wrong_token_is_refused(server, token):
    response = on_loopback(server.port).get(f"/?token={token}")
    assert response.status == 403 and "Set-Cookie" not in response.headers


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in browser is a shell script")
def test_the_browser_opens_once_at_the_host_link_with_the_real_port(tmp_path):
    opened = tmp_path / "opened"
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" >> {opened}\n')
    browser.chmod(0o700)
    server = Server(tmp_path, BROWSER=str(browser), HOME=str(tmp_path))
    server.flags = ["--server.port=0", "--server.headless=false"]
    with server:
        wait_for(opened)
        assert on_loopback(urlsplit(server.host_link).port).sign_in(server)
    assert opened.read_text().split() == [server.host_link]


@pytest.fixture
def token_file(tmp_path, monkeypatch):
    monkeypatch.setenv("SDHC_HOME", str(tmp_path))
    monkeypatch.delenv("SDHC_ROLE", raising=False)
    (tmp_path / "data").mkdir()
    return tmp_path / "data" / "host-token"


@pytest.mark.parametrize("before", [None, b"", b"abc", b"\xff"])
def test_a_missing_or_damaged_secret_is_replaced_by_a_private_one(token_file, before):
    if before is not None:
        token_file.write_bytes(before)
    token = host_link.token()
    assert len(token) == 48 and token_file.read_text() == token
    assert list(token_file.parent.iterdir()) == [token_file]
    assert sys.platform == "win32" or stat.S_IMODE(token_file.stat().st_mode) == 0o600


def test_a_folder_that_cannot_be_written_still_gives_a_host(token_file, capsys):
    token_file.mkdir()
    assert host_link.is_host({host_link.cookie_name(): host_link.token()})
    assert "will change at a restart" in capsys.readouterr().err


def test_two_apps_on_one_machine_keep_their_cookies_apart(token_file, tmp_path, monkeypatch):
    first = {host_link.cookie_name(): host_link.token()}
    monkeypatch.setenv("SDHC_HOME", str(tmp_path / "other"))
    assert host_link.cookie_name() not in first and not host_link.is_host(first)


@pytest.mark.parametrize(
    ("role", "with_cookie", "without"),
    [("", True, False), ("host", True, True), ("visitor", False, False), ("Host", False, False), ("1", False, False)],
)
def test_sdhc_role_overrides_the_cookie_and_fails_closed(token_file, monkeypatch, role, with_cookie, without):
    monkeypatch.setenv("SDHC_ROLE", role)
    assert host_link.is_host({host_link.cookie_name(): host_link.token()}) == with_cookie
    assert host_link.is_host({}) == without
