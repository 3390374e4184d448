"""The set-up of docs/reference/server.md, as it is printed there."""

import fcntl
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import required, send_bot
from tests.support.games import throwers

ROOT = Path(__file__).parents[2]
BOT = "from arena_protocol import play\nplay(lambda turn: turn.legal[9])\n"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def proxied(arena, serve):
    """A server, and its address behind the documented nginx. That gives up on an answer after 2 s."""
    nginx = required(shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin:{ROOT}/.tools/usr/sbin"), "nginx")
    throwers(arena, 1)
    server, port, folder = (
        serve(arena, "--game", "throw.py", "--share-game", "--unsafe-uploads"),
        free_port(),
        arena.folder,
    )
    make_key = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *make_key.split(), "-keyout", "privkey.pem", "-out", "fullchain.pem"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (site,) = blocks("reference/server.md", "nginx")
    for documented, ours in {"443": f"127.0.0.1:{port}", "/etc/ssl/arena/": "", "8000": str(server.port)}.items():
        site = site.replace(documented, ours)
    temporary = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    http = f"access_log off; proxy_read_timeout 2s; {temporary} {site}"
    arena.write("nginx.conf", f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {http} }}")
    with subprocess.Popen([nginx, "-p", folder, "-e", "stderr", "-c", "nginx.conf"]) as proxy:
        try:
            arena.wait_until(lambda: proxy.poll() is not None or is_listening(port))
            yield server, f"https://127.0.0.1:{port}/cup/"
        finally:
            proxy.kill()


@contextmanager
def being_written(league):
    """An upload can arrive meanwhile, but cannot be stored."""
    folder = os.open(league, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    try:
        yield
    finally:
        os.close(folder)


@pytest.mark.slow
def test_behind_nginx_with_tls_and_a_prefix_a_504_loses_nothing(proxied, page):
    server, url = proxied
    arena, asked, page.may_fail = server.arena, [], True
    page.on("request", lambda request: asked.append(request.url))
    page.goto(url.removesuffix("/"))
    page.get_by_role("link", name="Write a bot").click()
    page.wait_for_load_state()
    with page.expect_download() as pack:
        page.get_by_role("link", name="Download the practice pack").click()
    assert pack.value.path().read_bytes().startswith(b"PK")

    server.sign_in(page, server.token("ada"), url)
    assert page.inner_text("#address") == url
    with being_written(arena.league):
        send_bot(page, BOT + "#" * 2**21, "ada")  # Unless it is told otherwise, nginx takes 1 MB.
        expect(page.locator("#outcome")).to_contain_text("error 504")
        assert page.inner_text("#verdict") == "It is not known yet whether your bot arrived."
    expect(page.locator("#verdict")).to_contain_text("ada is entered")

    page.get_by_role("link", name="Standings").click()
    arena.run("ada", "e1.py", game="throw.py", deals=3)
    page.locator(".standings").get_by_role("link", name="ada").click()
    page.get_by_role("link", name="All wins").click()
    page.locator(".featured-games a").first.click()
    expect(page.locator("#prints")).to_be_visible()
    assert [one for one in asked[1:] if not one.startswith(url)] == []


@pytest.mark.slow
def test_the_command_too_finds_out_what_became_of_an_upload(proxied):
    server, url = proxied
    arena, token = server.arena, server.token("ada")
    arena.environment["SSL_CERT_FILE"] = str(arena.folder / "fullchain.pem")
    with being_written(arena.league):
        command = arena.start("submit", arena.write("ada.py", BOT), "--to", url, "--token", token)
        assert any("The server's answer was lost" in line for line in command.stderr)
    assert "ada is entered" in command.stdout.read() and command.wait() == 0


@pytest.mark.slow
def test_the_quick_start_works_when_pasted_as_a_block(arena):
    install, *lines = blocks("reference/server.md", "sh")[0].replace("8000", str(free_port())).splitlines()
    assert install.startswith("pip install")
    environment = arena.environment | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with (arena.folder / "output").open("w+") as output:
        how = {"cwd": arena.folder, "env": environment, "stdout": output, "stderr": output, "start_new_session": True}
        shell = subprocess.Popen(["sh", "-e"], stdin=subprocess.PIPE, text=True, **how)
        try:
            shell.communicate("\n".join([*lines, ""]))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)  # The server, which the block leaves running.
        output.seek(0)
        assert shell.returncode == 0, output.read()
    assert "me" in arena.standings()


def test_no_unit_stops_for_a_bots_memory():
    services = [unit for unit in blocks("reference/server.md", "ini") if "[Service]" in unit]
    assert len(services) == 1 and all("\nOOMPolicy=continue\n" in unit for unit in services)
