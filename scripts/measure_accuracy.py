"""Run the accuracy protocols for facerun and its peers on the same splits, and print Markdown tables."""

import argparse
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from accuracy import households, systems, visits
from accuracy.households import people_of
from accuracy.systems import System, jolted
from facerun.arrays import Floats
from faces import SHARED_DATA
from facetrain.base import base_model, empty_model
from facetrain.base.build import fit_fusion
from facetrain.photos import load_people
from peers import ENVIRONMENT, Peers

CAMERA_SETS, SIZES = ("caltech", "yale", "orl"), (1, 3, 8)
SYSTEMS = ("fusion", "resnet", "onnx", "face_recognition", "LBPH", "Fisher", "Eigen")
shots_of = cache(systems.load_shots)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(title: str, *headings: object) -> None:
    print(f"\n{title}\n")
    row(*headings)
    print("|---" * len(headings) + "|")


@cache
def described(system: System, name: str) -> Floats:
    return np.array([system.describe(shot) for shot in shots_of(name)])


def lfw(chosen: dict[str, System]) -> None:
    people = people_of(shots_of("lfw"))
    table("LFW, 10 people x 5 photos, 1,000 strangers", "", "nearest is right", "named at 1% of strangers", "default")
    for name, system in chosen.items():
        outcome = households.run(system, described(system, "lfw"), people, 10, 20)
        row(
            name,
            outcome.rank_one(),
            outcome.at_one_percent(),
            outcome.named(system.threshold) if system.threshold else "",
        )


def rank_one(chosen: dict[str, System]) -> None:
    orl, people = people_of(shots_of("orl")), people_of(shots_of("yale_b"))
    lit = np.array(["A+000E+00" in shot.path.name for shot in shots_of("yale_b")])
    table("Rank-1", "", "ORL, 5 photos", "Extended Yale B, 1 photo")
    for name, system in chosen.items():
        dark = "needs 2 photos"
        if name != "Fisher":
            features = described(system, "yale_b")
            dark = f"{100 * np.mean(system.match(features[lit], people[lit], features[~lit])[0] == people[~lit]):.1f}%"
        row(name, households.run(system, described(system, "orl"), orl, 40, 10).rank_one(), dark)


def one_camera(chosen: dict[str, System]) -> None:
    table(
        "One camera: members named / strangers named", "", "enrolled from", "set", *(f"household of {n}" for n in SIZES)
    )
    for name, system in chosen.items():
        for data in CAMERA_SETS if system.threshold else ():
            features, shots, rng = described(system, data), shots_of(data), np.random.default_rng(0)
            ways: dict[str, households.Enrol | None] = {"5 photos": None, "1 photo": households.one_photo(features)}
            if name == "fusion":
                bursts = np.array([[system.describe(jolted(shot, rng)) for _ in range(5)] for shot in shots])
                ways["a burst"] = households.burst(bursts)
            ways["mixed"] = households.mixed(features, described(system, "lfw"), people_of(shots_of("lfw")))
            for way, enrol in ways.items():
                outcomes = (households.run(system, features, people_of(shots), size, 60, enrol) for size in SIZES)
                row(name, way, data, *(outcome.named(system.threshold or 0) for outcome in outcomes))


def footage(_: object) -> None:
    print(f"\nSigning clips named by fusion, members / strangers: {visits.run_on_footage()}", flush=True)


def video(_: object) -> None:
    table("30-second visits named by fusion: members / strangers", "set", *(f"household of {size}" for size in SIZES))
    model = base_model("fusion", weights=None, false_accept=0.01)
    for data in CAMERA_SETS:
        row(data, *(visits.run(model, shots_of(data), size, 12) for size in SIZES))


def build(name: str, peers: Peers, *, for_lfw: bool) -> System:
    if name == "face_recognition":
        return systems.face_recognition(peers)
    if name not in ("fusion", "resnet", "onnx"):
        return systems.opencv(name, peers)
    weights = None if name == "fusion" else peers("resnet_weights")
    if weights and name == "onnx":
        weights = systems.resnet_as_any_embedder(weights, ENVIRONMENT / "usual.onnx")
    model = base_model(name, weights=weights, false_accept=0.01)
    if name == "fusion" and for_lfw:  # The shipped base has seen all of LFW, so fit its twin without the test people.
        photos = load_people(SHARED_DATA / "lfw", model.recipe.chip, cropped=False, screen=False)
        model = empty_model(model.recipe, fit_fusion(photos, lambda fold: fold != 0))
    return systems.ours(model)


def main() -> None:
    protocols: dict[str, Callable[[dict[str, System]], None]] = {
        "lfw": lfw,
        "rank-1": rank_one,
        "camera": one_camera,
        "video": video,
        "footage": footage,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--protocols", nargs="+", choices=protocols, default=list(protocols))
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    with threadpool_limits(1), Peers() as peers:
        chosen = {name: build(name, peers, for_lfw=False) for name in args.systems}
        for protocol in args.protocols:
            twin = {"fusion": build("fusion", peers, for_lfw=True)} if protocol == "lfw" and "fusion" in chosen else {}
            protocols[protocol](chosen | twin)


if __name__ == "__main__":
    main()
