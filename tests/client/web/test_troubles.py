"""The page says when a service has gone, and when the server is full."""

from support.processes import running
from support.server import served
from support.services import scripted_services, sound
from support.troubled import PROGRAM


def test_a_service_that_has_gone_is_shown_so_and_is_not_offered(open_tab, tmp_path):
    with (
        running("policy", "td3", "--port", 0) as service,
        served(tmp_path, {"td3": service.url}, "rules") as server,
    ):
        ticket = server.create("td3", "rules", budget_ms=100, laps=50)
        lobby, watcher = open_tab(server.url), open_tab(f"{server.url}/#race={ticket['race']}")
        lobby.reads("#drive-detail", "against td3")
        watcher.until("car?.latency_ms > 0")
        watcher.keyboard.press("t")
        service.process.kill()

        assert "ms" not in watcher.reads("#standings tr:has-text('td3')", "gone")
        assert watcher.reads("#latency-now", "gone").startswith("gone ·")
        lobby.reads(".opponent:has-text('td3')", "down")
        lobby.reads(".absent", "left out: td3")
        lobby.reads("#drive-detail", "practice")
        assert lobby.page.is_disabled("[name='pace td3'][value=full]")


def test_a_full_server_says_so_to_a_new_race_and_to_one_that_was_waiting(open_tab, tmp_path):
    with (
        scripted_services({"sound": sound}) as url,
        served(tmp_path, {"sound": f"{url}/sound"}, program=[*PROGRAM, "crawls"]) as server,
    ):
        early, late = open_tab(server.url), open_tab(server.url)
        early.page.click("[value=invite]")
        early.reads("#roster", "not ready")
        server.create("sound", laps=100)
        server.refusal({"track": "ring", "driver": "me"})

        early.choose("Ready")
        early.choose("Race alone")
        late.page.click("#drive")
        late.reads("#toasts", "The server is full")
        early.reads("#notices", "waiting for room")
        early.reads("#card", "called off")
        early.reads("#card-detail", "The server is full")
