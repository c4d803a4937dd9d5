from support.courses import write_ring
from support.processes import run_hotlap, wait_for


def test_a_league_s_page_plays_its_heats_from_the_disk(open_tab, tmp_path):
    (tmp_path / "list.toml").write_text('drivers = [{ driver = "td3", name = "<i>" }, "rules"]')
    options = ["--track", write_ring(tmp_path, radius=30), "--seeds", 1]
    run_hotlap("league", "list.toml", *options, cwd=tmp_path)
    page = open_tab((tmp_path / "league/standings.html").as_uri()).page
    page.click("a:has-text('heat1')")
    car = page.locator("g:has-text('<i>') circle")
    start = car.bounding_box()
    wait_for(lambda: car.bounding_box() != start)
    page.click("#play")
    page.fill("#at", "0")
    wait_for(lambda: page.inner_text("#clock") == "0.0 s")
    assert page.inner_text("#play") == "Play"
