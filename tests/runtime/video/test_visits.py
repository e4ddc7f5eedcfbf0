"""The visit logic alone, on made-up histories. Each person's embeddings lie near an axis of their own."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facerun.classifiers.gallery import Gallery
from facerun.core.results import Sample
from facerun.model.matcher import Matcher
from facerun.model.model import Model
from facerun.model.recipe import Recipe
from facerun.video.visit import State
from facerun.video.visits import Sighting, Visits
from facerun.vision.align import ChipGeometry
from facerun.vision.geometry import RotatedBox

PEOPLE, FPS = "abcd", 10
AXES = np.eye(len(PEOPLE), dtype=np.float32)


def matcher_of(enrolled, threshold=0.5):
    gallery = Gallery.of(list(enrolled), [AXES[None, PEOPLE.index(name)] for name in enrolled])
    return Matcher(Model(Recipe("test", ChipGeometry.around_face(8), "pixels"), threshold, "", False, {}, gallery))


class Door:
    """Two places side by side. A tracker follows whoever is in each, and sees a swap unless it is `unnoticed`."""

    def __init__(self, enrolled, threshold=0.5):
        self.visits, self.frame, self.changes = Visits(matcher_of(enrolled, threshold)), 0, []
        self.rng, self.who, self.tracks, self.shown = np.random.default_rng(0), {}, {}, []

    def show(self, people, frames, clear=True, unnoticed=False):
        for _ in range(frames):
            sightings, before, self.tracks = [], self.tracks, {}
            for place, person in enumerate(people):
                if person:
                    track, last = before.get(place, (2 * self.frame + place, person))
                    self.tracks[place] = track, person
                    changed = last != person and not unnoticed
                    sighting = Sighting(track, RotatedBox(100 * place, 0, 80), (place, 0, 1, 1), AXES[0], changed)
                    if self.visits.wants_sample(sighting, self.frame / FPS):
                        embedding = AXES[None, PEOPLE.index(person)] + self.rng.normal(0, 0.02, 4).astype("f")
                        sighting = sighting._replace(
                            sample=Sample(embedding, self.rng.uniform(0.2, 1), None if clear else "blurred")
                        )
                        self.who[sighting.sample] = person
                    sightings.append(sighting)
            self.changes += self.visits.update(self.frame / FPS, sightings, [one.track for one in sightings])
            self.shown += [(face.name, people[face.box[0]]) for face in self.visits.faces]
            self.frame += 1
            for visit in self.visits.open:
                self.assert_one_person(visit)
        return self

    def assert_one_person(self, visit):
        people = {self.who[sample] for sample in visit.views}
        assert len(people) == 1
        assert visit.name in (None, *people)

    def story(self):
        self.changes += self.visits.close()
        return [(kind, visit.number, visit.name) for kind, visit in self.changes]


places = st.lists(st.sampled_from([None, *PEOPLE]), min_size=2, max_size=2, unique_by=lambda one: one or object())
scenes = st.tuples(places, st.sampled_from([1, 2, 3, 5, 11, 16, 35]), st.sampled_from([True, True, False]))
households = st.sets(st.sampled_from(PEOPLE)).map(sorted)


@settings(max_examples=200)
@given(households, st.lists(st.one_of(scenes, scenes, scenes, households), max_size=12), st.booleans())
def test_every_history_keeps_people_apart_and_closes_every_visit(enrolled, history, unnoticed):
    door = Door(enrolled)
    for step in history:
        if isinstance(step, list):
            door.changes += door.visits.reload(matcher_of(step))
            assert all(visit.name in (None, *step) for visit in door.visits.open)
        else:
            door.show(*step, unnoticed=unnoticed)
    story = door.story()
    for number in {number for _, number, _ in story}:
        kinds = [kind for kind, other, _ in story if other == number]
        assert kinds in (["arrived", "left"], ["arrived", "identified", "left"])
        assert len({name for _, other, name in story if other == number} - {None}) <= 1
    for _, visit in door.changes:
        assert visit.name in (None, door.who[visit.views[0]])
    assert unnoticed or all(name in (None, person) for name, person in door.shown)


@pytest.mark.parametrize("gap", [0, 3, 10])
@pytest.mark.parametrize(("second", "visits"), [("c", 1), ("d", 2)])
def test_two_strangers_who_pass_one_spot_are_two_visits(gap, second, visits):
    story = Door("a").show(["c"], 15).show([], gap).show([second], 15).story()
    assert sorted(kind for kind, _, _ in story) == ["arrived"] * visits + ["left"] * visits


def test_a_swap_that_the_tracker_missed_costs_the_name_within_two_seconds():
    door = Door("a").show(["a"], 15).show(["c"], 30, unnoticed=True)
    assert door.shown[14] == ("a", "a")
    assert {name for name, _ in door.shown[35:]} == {None}


def test_a_model_that_names_nobody_still_gives_one_visit_a_stay():
    assert len(Door("a", threshold=0).show(["c"], 15).show([], 5).show(["c"], 30).story()) == 2


def test_a_visit_passes_through_its_states():
    door = Door("a").show(["c"], 5)
    (visit,) = door.visits.open
    states = [visit.state]
    for people, frames in ((["c"], 10), ([], 5), (["c"], 1), ([], 15)):
        door.show(people, frames)
        states.append(visit.state)
    assert states == [State.TENTATIVE, State.PRESENT, State.LOST, State.PRESENT, State.ENDED]


def test_one_good_view_names_nobody():
    assert Door("a").show(["a"], 1).show(["a"], 30, clear=False).story() == [("arrived", 1, None), ("left", 1, None)]


@pytest.mark.parametrize(("share", "name"), [(0.9, "a"), (0.99, None)])
def test_a_visit_must_come_nearer_than_a_photo_as_it_has_many_tries(share, name):
    visits, sample = Visits(matcher_of("a")), Sample(AXES[None, 0] + share * 0.5 * AXES[1], 1)
    sighting = Sighting(0, RotatedBox(0, 0, 80), (0, 0, 1, 1), AXES[0], False, sample)
    changes = [change for frame in range(300) for change in visits.update(frame / FPS, [sighting], [0])]
    assert [(kind, visit.name) for kind, visit in changes] == [("arrived", name)]
