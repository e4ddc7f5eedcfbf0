from facetrain.reproduce import sift


def test_a_missing_set_skips_only_its_experiments(facetrain, album, tmp_path, monkeypatch):
    monkeypatch.setattr(sift, "SIZES", (5, 15))
    album((1, 2, 3, 4), range(1, 11), "orl")
    options = "--splits", 1, "--jobs", 1, "--report", tmp_path / "papers.html"
    code, claims, said = facetrain("reproduce", "--data", tmp_path, *options)
    assert code == 0
    assert [title[-3:] for title in {claim["experiment"] for claim in claims}] == ["ORL"] * 4
    assert {claim["verdict"] for claim in claims} == {"holds", "does not hold", "tie"}
    assert said.count("is missing") == 3
    assert (tmp_path / "papers.html").read_text().count("<img") >= 10


def test_a_folder_without_any_set_is_refused(facetrain, tmp_path):
    code, _, said = facetrain("reproduce", "--data", tmp_path)
    assert code == 1
    assert "no folder orl, yale or pie" in said
