from vidrec_lab.experiments.common import score
from vidrec_lab.experiments.comparison import contests
from vidrec_lab.sources.microlens import import_microlens


def test_csf_plus_leads_on_microlens(real_data, tmp_path):
    videos = import_microlens(real_data / "microlens", tmp_path / "c")
    margins = {"categories": ("P", 1.08), "held-out": ("hit", 1.15)}
    found = contests(videos)
    assert [contest.judged.kind for contest in found] == list(margins)
    for contest in found:
        metric, margin = margins[contest.judged.kind]
        values = score(contest.methods, contest.visible, contest.judged, [10], [metric])
        means = values.groupby("method")["value"].mean()
        assert means.idxmax() == "CSF+" and means["CSF+"] >= margin * means["CSF"], means
