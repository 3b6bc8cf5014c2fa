import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vidrec_lab as vl
from vidrec_lab.sources import trec


def test_trec_files_are_read_as_other_tables_are(tmp_path):
    line = "007 Q0 café 1 0.5 mine\r\n"
    (tmp_path / "run.gz").write_bytes(gzip.compress(line.encode("utf-8-sig")))
    read = vl.Run.from_trec(tmp_path / "run.gz").table
    assert read[["query", "video", "score"]].to_numpy().tolist() == [["007", "café", 0.5]]
    for encoding in ("utf-16", "latin-1"):
        (tmp_path / "run").write_text(line, encoding)
        with pytest.raises(vl.InputError, match="run is not UTF-8"):
            vl.Run.from_trec(tmp_path / "run")


@given(st.lists(st.sampled_from([1.0, 1.00000001, 2.0, -3.5]), min_size=6, max_size=6))
def test_a_run_is_in_the_order_that_trec_eval_scores(tmp_path, scores):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    listed = dict(zip(["a", "B", "10", "9", "é", "a!"], scores, strict=True))
    trec.write(tmp_path / "run", [("q", "Q0", v, 1, score, "r") for v, score in listed.items()])
    ranks = trec.read_run(tmp_path / "run").set_index("video")["rank"]
    for video in listed:
        judge = pytrec_eval.RelevanceEvaluator({"q": {video: 1}}, {"recip_rank"})
        assert judge.evaluate({"q": listed})["q"]["recip_rank"] == pytest.approx(1 / ranks[video])
