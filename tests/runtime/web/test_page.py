import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

from faces import scene
from support.clips import needs
from support.running import TOKEN, wait_for
from support.servers import find_program

NAME = "<b>Zoë</b> a+b/#"
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    needs("chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_program("chromium"), args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    with browser.new_page(viewport=PHONE) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


def confirm(page, name=None):
    if name:
        page.get_by_label("Name").fill(name)
    page.locator("#confirm").click()
    expect(page.locator("dialog")).to_be_hidden()


def test_a_visitor_is_added_under_a_name_that_stays_text_and_is_forgotten(page, run, stage, orl):
    stage.show(orl / "s4/1.pgm")
    page.goto(f"{run.page}#token={TOKEN}")
    expect(page.locator(".box")).to_have_text("Stranger")
    # In one step, as each frame replaces the boxes.
    box, picture = page.evaluate(
        "['.box', '#picture'].map(which => document.querySelector(which).getBoundingClientRect().toJSON())"
    )
    assert (box["x"] + box["width"] / 2 - picture["x"]) / picture["width"] == pytest.approx(0.5, abs=0.04)
    page.get_by_role("button", name="Add this person").click()
    confirm(page, NAME)
    expect(page.locator(".box")).to_have_text(NAME)
    expect(page.locator("#present")).to_have_text(f"Here now: {NAME}")
    assert page.locator("#visits img").first.evaluate("image => image.naturalWidth") > 0
    assert page.locator("b").count() == 0 and page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.locator("#people li", has_text=NAME).get_by_role("button", name="Forget").click()
    confirm(page)
    expect(page.locator("#people .name")).to_have_text(["s1", "s2", "s3"])
    expect(page.locator("main")).not_to_contain_text(NAME)


def test_that_is_not_them_takes_the_name_off_a_face(page, run, stage, orl):
    stage.show(orl / "s1/6.pgm")
    page.goto(f"{run.page}#token={TOKEN}")
    expect(page.locator(".box")).to_have_text("s1")
    page.get_by_role("button", name="That is not them").click()
    confirm(page)
    wait_for(lambda: run.present() == [None])
    stage.set("unplugged")
    expect(page.locator("#badge")).to_have_text("Camera offline")
    expect(page.locator("#picture")).to_be_hidden()


def test_signing_in_and_adding_someone_from_photos(page, serve, orl, tmp_path):
    photos = [tmp_path / f"{number}.jpg" for number in (1, 2, 3)]
    for photo in photos[:2]:
        cv2.imwrite(str(photo), scene([(orl / "s5" / f"{photo.stem}.pgm", 320, 240, 200)]))
    cv2.imwrite(str(photos[2]), scene([]))
    with serve(FACERUN_WEB_TOKEN="a-long-enough-token") as run:
        page.goto(run.page)
        for token, shown in (("wrong", "#login-error"), ("a-long-enough-token", "#picture")):
            page.locator("#token").fill(token)
            page.get_by_role("button", name="Sign in").click()
            expect(page.locator(shown)).to_be_visible()
        page.get_by_role("button", name="Add from photos").click()
        page.locator("#photos").set_input_files(photos)
        confirm(page, "家族")
        expect(page.locator("#notice")).to_contain_text("Skipped 3.jpg")
        expect(page.locator("#people li", has_text="家族")).to_contain_text("2 photos")
    expect(page.locator("#badge")).to_have_text("No connection")
