import vidrec_lab as vl
from vidrec_lab.recommenders.grids import GRIDS
from vidrec_lab.sources.microlens import import_microlens


def test_csf_plus_leads_a_tuned_rival_on_microlens(real_data, tmp_path):
    videos = import_microlens(real_data / "microlens", tmp_path / "c")
    views = {"related": (videos, vl.Judgments.by_category(videos)), "next": vl.hold_out(videos)}
    for aim, rival, metric in ("related", "CSF", "P"), ("next", "window", "hit"):
        visible, judged = views[aim]
        tuned = vl.tune(rival, GRIDS[rival], visible, judged, queries=1000, widen=2)
        methods = {"CSF+": vl.CSFPlus(aim=aim), rival: tuned.best}
        lists = vl.run(methods, visible, tuned.reported.sample(5000).queries, top=10)
        table = vl.compare(vl.evaluate(lists, judged, [10], [metric]), baseline=rival).table
        assert table["difference_low"][0] > 0.05 * table["mean"][1], table
