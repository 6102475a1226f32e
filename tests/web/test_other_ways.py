"""The less travelled ways in: a dropped file, the server's own sources, and what was missed."""

import subprocess
import time

from playwright.sync_api import expect
from pythonosc.udp_client import SimpleUDPClient

from tests.moments import lecture
from tests.stack import TOKEN, free_udp_port
from tests.web.browsing import button, set_length


def test_a_file_dropped_on_the_page_joins_the_library(page, me, tmp_path):
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "sine=d=2", tmp_path / "a.mp3"], check=True)
    page.goto(f"/{me.link}")
    button(page, "Choose a file").wait_for()
    dragged = page.evaluate_handle(
        """bytes => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([new Uint8Array(bytes)], "A hum.mp3"));
            return dragged;
        }""",
        list((tmp_path / "a.mp3").read_bytes()),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dragged})
    expect(button(page, "Listen: A hum")).to_be_visible()


def test_a_server_without_bluetooth_says_so_and_osc_still_connects(page, site, demo):
    viewing, port = site.client.create_viewing(demo, "With a phone").id, free_udp_port()
    page.goto(f"/?viewing={viewing}#token={TOKEN}")
    button(page, "Search from the server").click()
    expect(page.get_by_text("D-Bus, which Bluetooth needs")).to_be_visible()
    page.get_by_label("UDP port").fill(str(port))
    button(page, "Listen for OSC").click()
    expect(page.get_by_text("No OSC yet").first).to_be_visible()
    phone = SimpleUDPClient("127.0.0.1", port)
    for index in range(512):
        phone.send_message("/muse/eeg", [800.0 + index % 25] * 4)
        time.sleep(0.002 * (index % 2))
    expect(page.get_by_text("Receiving")).to_be_visible()
    site.client.request("DELETE", f"/viewings/{viewing}/recording")


def test_with_no_headband_the_words_choose_and_each_moment_says_so(page, site, tmp_path):
    sound = ["-f", "lavfi", "-i", f"sine=r=8000:d={lecture.DURATION_S}", tmp_path / "bees.m4a"]
    subprocess.run(["ffmpeg", "-v", "error", *sound], check=True)
    video = site.client.upload_video(tmp_path / "bees.m4a").id
    site.http.put(
        f"/videos/{video}/transcript", files={"file": lecture.write_srt(tmp_path / "a.srt").read_bytes()}
    )
    page.goto(f"/?viewing={site.client.create_viewing(video, 'Bareheaded').id}#token={TOKEN}")
    button(page, "Go by the words").click()
    expect(page.locator(".moments .badge").first).to_have_text("By its words")
    expect(page.locator(".moments")).to_contain_text("sun as a compass")
    expect(page.locator(".moments")).not_to_contain_text("homework")
    expect(page.get_by_text("comes from the words, not from your EEG")).to_be_visible()


def test_what_i_missed_leaves_out_what_held_me(page, me, recorded):
    page.goto(f"/?viewing={recorded(me.viewer['id'])}&step=review{me.link}")
    set_length(page, "auto")
    expect(page.locator("blockquote")).to_contain_text(["three hearts", "suckers taste"])
    button(page, "What I missed").click()
    expect(page.get_by_role("heading", name="What you missed")).to_be_visible()
    expect(page.locator(".moments")).not_to_contain_text("three hearts")
    expect(page.locator(".moments")).not_to_contain_text("suckers taste")
    expect(page.locator(".moments h3").first).to_be_visible()
