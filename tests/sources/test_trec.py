import gzip

import pytest

import vidrec_lab as vl


def test_trec_files_are_read_as_other_tables_are(tmp_path):
    line = "007 Q0 café 1 0.5 mine\r\n"
    (tmp_path / "run.gz").write_bytes(gzip.compress(line.encode("utf-8-sig")))
    read = vl.Run.from_trec(tmp_path / "run.gz").table
    assert read[["query", "video", "score"]].to_numpy().tolist() == [["007", "café", 0.5]]
    for encoding in ("utf-16", "latin-1"):
        (tmp_path / "run").write_text(line, encoding)
        with pytest.raises(vl.InputError, match="run is not UTF-8"):
            vl.Run.from_trec(tmp_path / "run")
