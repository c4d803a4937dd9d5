"""From a first race to racing one's own clone, in the page alone."""

from hotlap_policies.drivers import PRETRAINED
from support.browser import GAMEPAD, RING_M
from support.courses import write_ring
from support.processes import running


def test_drive_clone_race_the_clone_and_find_it_after_a_restart(open_tab, tmp_path):
    write_ring(tmp_path, radius=RING_M, width=12)
    config = tmp_path / "hotlap.toml"
    config.write_text('tracks = ["ring.csv"]\nalways_on = false\nbudget_ms = 50')
    env = {"HOTLAP_DATA": str(tmp_path), "HOTLAP_OPERATOR_TOKEN": "teacher"}
    with running("serve", "--config", config, "--port", 0, env=env) as server:
        tab = open_tab(server.url, script=GAMEPAD, viewport={"width": 700, "height": 400})
        page = tab.page
        page.fill("#name", "Ann")
        page.fill("[name=laps]", "4")
        page.click("#to-garage")
        tab.reads("#driving", "Drive 40 s more")
        assert page.is_disabled("#clone-me")
        page.go_back()
        page.click("#drive")
        tab.choose("Clone me")
        tab.reads("#model h2", "Ann: clone 1")
        assert page.locator("#model .marks .ahead").count() == 3
        assert page.locator("#model .chart:has-text('Loss') path.theirs").count() == 1

        page.click("#model :text('Race it')")
        tab.until("visit?.seat && feed.frame?.cars[0].distance_m > 10")
        assert "/ 50 ms" in tab.reads("#standings tr", "Ann: clone 1")
        port = server.url.rpartition(":")[2]

    with running("serve", "--config", config, "--port", port, env=env) as server:
        page.goto(f"{server.url}/")
        tab.reads(".opponent", "Ann: clone 1")
        page.click("#to-garage")
        tab.reads("#my-models", "clone 1")
        page.set_input_files("#model-file", config)
        tab.reads("#toasts", "otlap.toml: the garage takes only")
        page.set_input_files("#model-file", PRETRAINED / "td3.npz")
        tab.reads("#model h2", "Ann: td3")

        teacher = open_tab(f"{server.url}/#class")
        for token, answer in (("guess", "not the operator's"), ("teacher", "1 hand-in, of 2")):
            teacher.page.fill("#operator-token", token)
            teacher.keyboard.press("Enter")
            teacher.reads("#class", answer)
        teacher.page.click("#final .primary")
        teacher.reads("#standings", "Ann: td3")
        teacher.page.goto(f"{server.url}/")
        teacher.page.select_option("#lobby .more-opponents", "Ann: clone 1")
        teacher.reads("#drive-detail", "against Ann: clone 1 (full)")

    config.write_text('garage = "http://127.0.0.1:9"\nalways_on = false')
    with running("serve", "--config", config, "--port", port, env=env) as server:
        assert server.url
        tab.reads("#garage-trouble", "The garage is down")
        page.click("#garage :text('Lobby')")
        tab.reads("#to-garage", "is down")
