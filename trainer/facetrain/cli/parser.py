"""The commands of `facetrain` and their options."""

import argparse

from facerun.app import checks
from facerun.cli.console import Parser, argument_type
from facerun.core.files import default_model_folder

_path = argument_type(checks.path)
_count, _seed = (argument_type(checks.number(int, least, 100_000)) for least in (1, 0))


def _number(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return float("nan")


def _rate(text: str) -> float:
    if not 0 < _number(text) <= 0.5:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share above 0 and up to 0.5, such as 0.01 or 1%")
    return _number(text)


def _components(text: str) -> object:
    if text.isdecimal():
        return _count(text)
    if not 0 < _number(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a count such as 40 nor a share such as 80%")
    return _number(text)


def _add_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("photos", type=_path, metavar="PHOTOS", help="a folder with one folder of photos for each person")
    add("--cropped", action="store_true", help="each image is exactly one face")
    add(
        "--false-accept",
        type=_rate,
        default=0.01,
        metavar="SHARE",
        help="of strangers who may get a name (default 0.01)",
    )
    add("--weights", type=_path, metavar="FILE", help="the network of the pipelines resnet and onnx")
    add("--channels", choices=("rgb", "bgr"), help="the order that the onnx network takes (default: worked out)")
    add(
        "--scaling",
        choices=("signed", "unit", "raw", "imagenet"),
        help="its levels: -1 to 1, 0 to 1, 0 to 255 or standardised (default: worked out)",
    )
    add = parser.add_argument_group("settings of the papers' pipelines; each defaults to its best").add_argument
    add("--classifier", choices=("nn", "nc", "nfl", "bhattacharyya", "match"))
    add("--metric", choices=("l1", "l2", "cosine", "chi2"))
    add("--light", choices=("none", "equalize", "dog"), help="light normalisation")
    add(
        "--components",
        type=_components,
        metavar="N",
        help="how many the mask or subspace keeps; for PCA also a share, as 80%%",
    )
    add("--coding", choices=("sign", "threshold"), help="of the derivative patterns in ldp and ldp-pca")
    add("--paper", action="store_true", help="start from the paper's own settings")


def _add_workers(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", type=_seed, default=0, metavar="N", help="of the random splits (default 0)")
    add("--jobs", type=_count, metavar="N", help="processes for the splits (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="send the splits to this Dask scheduler")


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="facetrain", description="Train, compare and export face recognition models for facerun.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, about: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=about, description=about[0].upper() + about[1:] + ".")
        added.add_argument("--json", action="store_true", help="print JSON on a terminal too")
        return added

    train = command("train", "make a model from folders of photos, or from a model folder's crops")
    add = train.add_argument
    add(
        "--out",
        type=_path,
        default=default_model_folder(),
        metavar="MODEL",
        help="the model folder (default %(default)s)",
    )
    add("--pipeline", default="distilled", metavar="NAME", help="see 'facetrain pipelines' (default distilled)")
    add(
        "--format",
        choices=("onnx", "npz"),
        default="npz",
        help="of the subspace (default npz, which is smaller and needs no onnxruntime)",
    )
    add("--unlabelled", type=_path, metavar="DIR", help="photos without names, for the ccodct pipelines")
    add("--replace", action="store_true", help="drop everyone in MODEL who is not in these photos")
    add("--force", action="store_true", help="keep photos that do not look like the rest of their folder")
    add("--keep-crops", action=argparse.BooleanOptionalAction, default=True, help="a small picture of each face")
    _add_settings(train)

    add = command("sort", "put the faces of an unsorted album into one folder a person").add_argument
    add("album", type=_path, metavar="ALBUM", help="photos, in folders of any depth")
    add("--out", type=_path, required=True, metavar="DIR", help="a new or empty folder")

    evaluate = command("evaluate", "compare pipelines on random splits of your photos")
    add = evaluate.add_argument
    add(
        "--pipeline",
        action="append",
        metavar="NAME",
        help="repeat it, join names with commas, or say all (default distilled)",
    )
    add("--train-per-person", type=_count, default=5, metavar="K", help="the other photos test (default 5)")
    add("--splits", type=_count, default=10, metavar="N", help="default 10")
    add("--report", type=_path, metavar="FILE.html", help="write a page with curves, confusions and what was learned")
    _add_workers(evaluate)
    _add_settings(evaluate)

    reproduce = command("reproduce", "run the four papers' experiments and judge their claims")
    add = reproduce.add_argument
    add("--data", type=_path, required=True, metavar="DIR", help="holds the folders orl, yale and pie")
    add("--report", type=_path, metavar="FILE.html", help="write a page with the claims, curves and tables")
    add("--splits", type=_count, metavar="N", help="at most this many, for a quick look (default: as in each paper)")
    _add_workers(reproduce)

    export = command("export", "write a model as one ONNX file, from feature vector to name")
    export.add_argument("model", type=_path, nargs="?", default=default_model_folder(), metavar="MODEL")
    export.add_argument("--standalone", type=_path, required=True, metavar="FILE.onnx")

    add = command("rebuild", "train the shipped networks and base models again; this takes hours").add_argument
    add("--data", type=_path, required=True, metavar="DIR", help="the data sets; see exported/README.md")
    add("--teachers", type=_path, required=True, metavar="DIR", help="holds mobilefacenet.onnx and yunet_n.onnx")
    add(
        "--work",
        type=_path,
        default="build/rebuild",
        metavar="DIR",
        help="labels and checkpoints, from which a run resumes",
    )
    add("--out", type=_path, default="exported", metavar="DIR")
    add("--parts", nargs="+", choices=("detector", "distilled", "fusion", "resnet"), default=["detector", "distilled"])
    add("--weights", type=_path, metavar="FILE", help="dlib's network, for the part resnet")
    add("--steps", type=_count, metavar="N", help="of each network's training (default: as for the shipped ones)")
    add("--jobs", type=_count, default=2, metavar="N", help="cores (default 2)")

    command("pipelines", "list the pipelines and their default settings")
    return parser
