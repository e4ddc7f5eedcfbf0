import csv
import zipfile

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

from facerun.household import people, samples, upgrade
from faces import scene
from support.clips import needs
from support.running import TOKEN, wait_for
from support.servers import find_program

NAME = "<b>Zoë</b> a+b/#? and a name that is long enough to need several lines"
SIZES = {"phone": {"width": 360, "height": 740}, "desktop": {"width": 1280, "height": 800}}


@pytest.fixture(scope="module")
def browser():
    needs("chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_program("chromium"), args=["--disable-gpu"])


@pytest.fixture(params=SIZES)
def page(browser, request):
    with browser.new_page(viewport=SIZES[request.param]) as page:
        errors, addresses = [], set()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda asked: addresses.add(asked.url.removeprefix("blob:").split("/")[2]))
        yield page
        assert not errors and len(addresses) == 1


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def confirm(page, verb, name=None):
    if name:
        page.locator("dialog input").last.fill(name)
    page.locator("dialog").get_by_role("button", name=verb, exact=True).click()
    expect(page.locator("dialog")).to_have_count(0)


def undo(page):
    press(page, "Undo")
    expect(page.locator("#notice")).to_contain_text("Undone")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth") and not page.locator("b").count()


def photos(orl, folder, *names):
    for name in names:
        cv2.imwrite(
            str(folder / f'{name.replace("/", "-")}".jpg'),
            scene([(orl / f"{name}.pgm", 320, 240, 200)] * ("/" in name)),
        )
    return [folder / f'{name.replace("/", "-")}".jpg' for name in names]


def test_a_visitor_is_named_corrected_found_in_the_history_and_forgotten(page, run, stage, orl, household):
    stage.show(orl / "s4/1.pgm")
    page.goto(f"{run.page}#token={TOKEN}")
    expect(page.locator(".box")).to_have_text("Stranger")
    # In one step, as each frame replaces the boxes.
    box, picture = page.evaluate(
        "['.box', '.stage img'].map(it => document.querySelector(it).getBoundingClientRect().toJSON())"
    )
    assert (box["x"] + box["width"] / 2 - picture["x"]) / picture["width"] == pytest.approx(0.5, abs=0.04)
    page.locator(".tile").click()
    confirm(page, "Add this person", NAME)
    expect(page.locator(".present")).to_have_text(f"Here now: {NAME}")
    expect(page.locator(".tile", has_text=NAME)).to_be_focused()
    assert fits(page)
    stage.show()
    expect(page.locator(".present")).to_have_text("Nobody in view")
    page.locator(".tile").click()
    press(page, "That is not them")
    confirm(page, "Correct it")
    expect(page.locator(".tile .name")).to_have_text("Stranger")
    undo(page)
    page.get_by_role("link", name="History").click()
    for label, empty, full in (("Person", "s1", NAME), ("Day", "2020-01-01", run.records[0]["time"][:10])):
        for value, count in ((empty, 0), (full, 1)):
            field = page.get_by_label(label)
            field.fill(value) if label == "Day" else field.select_option(value)
            expect(page.locator(".days .tile")).to_have_count(count)
    page.get_by_label("Camera").select_option("camera")
    with page.expect_download() as download:
        press(page, "Download attendance")
    assert list(csv.reader(download.value.path().read_text().splitlines()))[1][1] == NAME and fits(page)
    page.locator(".days .tile").click()
    page.get_by_role("link", name="See their photos").click()
    expect(page.locator(".tile img").first).to_be_visible()
    assert fits(page)
    press(page, "Forget")
    confirm(page, "Forget")
    expect(page.locator("a.tile .name")).to_have_text(["s1", "s2", "s3"])
    assert not page.get_by_role("button", name="Undo").count() and run.state()["visits"] == []


def test_people_are_renamed_merged_moved_and_removed_with_undo(page, run, household):
    before = samples(household, "s1")
    page.goto(f"{run.page}#token={TOKEN}")
    page.get_by_role("link", name="People").click()
    page.get_by_role("link", name="s1").click()
    press(page, "Rename")
    confirm(page, "Rename", "Ada")
    expect(page.locator(".profile h2")).to_have_text("Ada")
    undo(page)
    expect(page.locator(".profile h2")).to_have_text("s1")
    press(page, "Rename")
    page.get_by_label("New name").fill("S2")
    page.keyboard.press("Enter")
    confirm(page, "Merge them")
    expect(page.locator(".tile")).to_have_count(10)
    undo(page)
    expect(page.locator(".tile")).to_have_count(5)
    press(page, "Merge")
    press(page, "s3")
    confirm(page, "Merge")
    expect(page.locator(".profile h2")).to_have_text("s3")
    undo(page)
    expect(page.locator(".tile")).to_have_count(5)
    page.locator(".tile").first.click()
    press(page, "Remove")
    expect(page.locator(".tile")).to_have_count(4)
    undo(page)
    expect(page.locator(".tile img")).to_have_count(5)
    assert samples(household, "s1") == before
    for tile in page.locator(".tile").all()[:2]:
        tile.click()
    press(page, "Move to…")
    confirm(page, "Move")
    page.get_by_role("link", name="‹ People").click()
    page.get_by_role("link", name="Stranger").click()
    press(page, "Remove the mark")
    expect(page.locator("a.tile .name")).to_have_text(["s1", "s2", "s3"])
    undo(page)
    page.get_by_role("link", name="Stranger").click()
    press(page, "Give a name")
    confirm(page, "Move", "Bo")
    assert people(household) == {"Bo": 2, "s1": 3, "s2": 5, "s3": 5}


def test_signing_in_and_each_photos_fate(page, run, orl, tmp_path, household):
    page.goto(f"{run.page}#people")
    for token, words in (("wrong", "That token is wrong."), ("wrong", "try 2"), (f" {TOKEN} ", "")):
        page.locator("#token").fill(token)
        press(page, "Sign in")
        expect(page.locator("#login-error")).to_contain_text(words)
    press(page, "Add from photos")
    page.get_by_label("Name").fill("家族")
    page.get_by_label("Photos", exact=True).set_input_files(photos(orl, tmp_path, "s5/1", "s9/1"))
    press(page, "Add")
    expect(page.get_by_role("button", name="Add anyway")).to_be_visible()
    page.get_by_label("Photos", exact=True).set_input_files(
        photos(orl, tmp_path, "s5/1", "s5/2", "room", "s5/3", "s9/1")
    )
    press(page, "Add")
    expect(page.locator(".fate")).to_contain_text(["Added", "Added", "No face", "Added", "does not look like"])
    expect(page.locator(".fates img")).to_have_count(5)
    confirm(page, "Done")
    assert samples(household, "家族")[0].source == 's5-1".jpg'
    page.get_by_role("link", name="家族").click()
    press(page, "Add photos")
    page.get_by_label("Photos", exact=True).set_input_files(photos(orl, tmp_path, "s5/1"))
    press(page, "Add")
    expect(page.locator(".fate")).to_have_text("It is enrolled already.")
    confirm(page, "Done")
    page.get_by_role("link", name="Device").click()
    press(page, "Show the token")
    expect(page.get_by_label("Token", exact=True)).to_have_value(TOKEN)
    confirm(page, "Close")
    press(page, "Sign out")
    expect(page.locator("#login")).to_be_visible()


def test_slow_and_failing_requests_change_nothing_and_leave_the_page_usable(page, run, household):
    held, before = [], people(household)
    page.goto(f"{run.page}#token={TOKEN}")
    page.goto(f"{run.page}#person?name=s1")

    def start_renaming(route):
        page.route("**/rename*", route, times=1)
        press(page, "Rename")
        page.get_by_label("New name").fill("Ada")
        page.keyboard.press("Enter")

    start_renaming(lambda route: held.append(route.fetch()))  # It is done, and its answer never comes.
    expect(page.locator("progress")).to_be_visible()
    wait_for(lambda: page.wait_for_timeout(20) or held)
    confirm(page, "Cancel")
    wait_for(lambda: page.wait_for_timeout(20) or {"name": "s1", "photos": 5} in run.request("api/people")[1])
    page.goto("about:blank")  # The screen may have seen that s1 was gone, and be on its way to the list.
    page.goto(f"{run.page}#person?name=s1")
    for route, words in (
        (lambda route: route.abort(), "does not answer"),
        (lambda route: route.fulfill(status=502), "502"),
    ):
        start_renaming(route)
        expect(page.locator("dialog .error")).to_contain_text(words)
        confirm(page, "Cancel")
        expect(page.get_by_role("button", name="Rename")).to_be_focused()
    page.clock.install()
    start_renaming(lambda route: None)
    expect(page.locator("progress")).to_be_visible()
    page.clock.fast_forward(61_000)
    expect(page.locator("dialog .error")).to_contain_text("too long")
    confirm(page, "Cancel")
    run.stop()
    expect(page.locator("#badge")).to_have_text("No connection")
    assert page.locator("main").evaluate("main => main.inert") and people(household) == before


def test_an_area_is_drawn_and_the_camera_goes_offline(page, run, stage, orl):
    stage.show(orl / "s1/6.pgm")
    page.goto(f"{run.page}#token={TOKEN}")
    expect(page.locator(".box")).to_have_text("s1")
    press(page, "Ignore an area")
    view = page.locator(".stage").bounding_box()
    for (across, down), then in (((0.25, 0.2), page.mouse.down), ((0.75, 0.8), page.mouse.up)):
        page.mouse.move(view["x"] + across * view["width"], view["y"] + down * view["height"], steps=3)
        then()
    expect(page.locator(".present")).to_have_text("Nobody in view")
    assert run.state()["cameras"][0]["areas"]["drawn"] == [pytest.approx([0.25, 0.2, 0.5, 0.6], abs=0.01)]
    press(page, "Watch this area again")
    expect(page.locator(".box")).to_have_text("s1")
    undo(page)
    expect(page.locator(".areas .area")).to_have_count(1)
    stage.set("unplugged")
    expect(page.locator("#badge")).to_have_text("Camera offline")
    expect(page.locator(".stage")).to_be_hidden()


def test_backup_restore_and_upgrade(page, run, household):
    upgrade(household, "fusion")
    page.goto(f"{run.page}#token={TOKEN}")
    page.get_by_role("link", name="Device").click()
    press(page, "Upgrade")
    confirm(page, "Upgrade")
    expect(page.get_by_text("A better default")).to_be_hidden()
    with page.expect_download() as download:
        press(page, "Download a backup")
    assert "manifest.json" in zipfile.ZipFile(download.value.path()).namelist()
    run.request("api/people?name=s1", "DELETE")
    for replace in (False, True):
        press(page, "Restore")
        page.get_by_label("Backup", exact=True).set_input_files(download.value.path())
        page.get_by_label("Replace instead").set_checked(replace)
        confirm(page, "Restore")
        assert ("s1" in people(household)) == replace
