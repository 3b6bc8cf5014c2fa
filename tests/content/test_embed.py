import shutil
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
from builders import fill, vidrec_lab, write_clip
from PIL import Image

import vidrec_lab as vl
from vidrec_lab.collection.media import decode, stills
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.sources import embed, encoders
from vidrec_lab.sources.folder import import_folder
from vidrec_lab.support.errors import MediaError
from vidrec_lab.support.paths import cache_folder

TITLES = {
    "plain": "a dog runs on the beach",
    "boxed": "ein Hund rennt am Strand",
    "other": "how to file your taxes",
    "poster": "",
    "bare": "",
}


def rewrite(source, target, change, black_frames=0):
    frames = [change(frame) for _, frame in decode.frames(source)]
    frames = [np.zeros_like(frames[0])] * black_frames + frames
    write_video(target, ((at / 10, frame) for at, frame in enumerate(frames)), rate=10)


def with_bars(frame):
    return np.pad(frame, ((0, 0), (48, 48), (0, 0)))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    fill(folder, {"videos.csv": "video_id,title\n" + "\n".join(map(",".join, TITLES.items()))})
    write_clip(folder / "other.mp4", seed=1)
    rewrite(write_clip(folder / "plain.mp4"), folder / "boxed.mp4", with_bars, black_frames=20)
    (folder / "thumbnails").mkdir()
    Image.fromarray(next(decode.frames(folder / "other.mp4"))[1]).save(
        folder / "thumbnails" / "poster.png"
    )
    return folder


@pytest.fixture
def collection(files, tmp_path):
    return import_folder(files, tmp_path / "collection").folder


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """The options that name two small models with random weights, in local folders."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    eyes, ears = (tmp_path_factory.mktemp("models") / name for name in ("eyes", "ears"))
    size = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.ViTModel(transformers.ViTConfig(intermediate_size=16, **size)).save_pretrained(
        eyes
    )
    fill(eyes, {"preprocessor_config.json": {"image_processor_type": "ViTImageProcessor"}})
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sorted(set(" ".join(TITLES.values()).split()))]
    config = transformers.BertConfig(vocab_size=len(words) + 1, intermediate_size=16, **size)
    transformers.BertModel(config).save_pretrained(ears)
    fill(ears, {"vocab.txt": "\n".join(words)})
    return "--picture-model", eyes, "--sentence-model", ears, "--jobs", 1


def test_stills_leave_out_a_black_intro_and_bars(files):
    plain, boxed = (
        stills.video_stills(files / f"{n}.mp4", [0, 1, 2.5]) for n in ("plain", "boxed")
    )
    assert [frame.shape for frame in boxed] == [plain[0].shape] and len(plain) == 2
    assert boxed[0].mean() > 80


@pytest.mark.parametrize("mode", ["grey", "colour"])
def test_a_picture_in_16_bits_is_the_same_picture(tmp_path, mode):
    pixels = np.random.default_rng(0).integers(30, 256, (20, 30, 3 if mode == "colour" else 1))
    cv2.imwrite(tmp_path / "8.png", pixels.astype(np.uint8))
    cv2.imwrite(tmp_path / "16.png", (257 * pixels).astype(np.uint16))
    np.testing.assert_equal(*(stills.picture_stills(tmp_path / f"{n}.png") for n in (8, 16)))


def test_a_file_with_nothing_to_see_gives_the_cause(files, tmp_path):
    rewrite(files / "plain.mp4", tmp_path / "black.mp4", np.zeros_like)
    with pytest.raises(MediaError, match="blank"):
        stills.video_stills(tmp_path / "black.mp4", [0, 1])
    with pytest.raises(MediaError, match="not a picture"):
        stills.picture_stills(files / "videos.csv")


def test_without_the_extra_one_line_says_how_to_get_it(collection, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    result = vidrec_lab("embed", collection)
    assert result.exit_code == 1 and result.output.count("\n") == 1
    assert "pip install '.[embed]'" in result.output


@pytest.mark.torch
def test_vectors_are_stored_with_their_model_and_no_local_path(collection, tiny):
    assert vidrec_lab("embed", collection, *tiny).exit_code == 0
    videos = vl.Collection.open(collection)
    assert set(videos.vectors["picture"].index) == {"plain", "boxed", "other", "poster"}
    assert set(videos.vectors["sentence"].index) == {"plain", "boxed", "other"}
    assert np.linalg.norm(videos.vectors["picture"], axis=1) == pytest.approx(1, abs=1e-3)
    frames = videos.series["frames"]
    assert frames.index.value_counts().to_dict() == {"plain": 2, "boxed": 2, "other": 2}
    mean = frames.loc["plain"].mean()
    assert videos.vectors["picture"].loc["plain"] @ mean == pytest.approx(np.linalg.norm(mean))
    assert not videos.may_know_comments
    assert videos.vector_notes["picture"].startswith("eyes@")
    assert videos.vector_notes["sentence"].startswith("ears@")


@pytest.mark.torch
def test_a_users_own_set_is_never_replaced(collection, tiny):
    own = pd.DataFrame([[1.0]], ["plain"])
    vl.Collection.open(collection).store_vectors("frames", own)
    assert "vectors of your own" in vidrec_lab("embed", collection, *tiny).output
    videos = vl.Collection.open(collection)
    assert videos.vectors["frames"].shape == (1, 1) and videos.has("picture")


@pytest.mark.torch
def test_a_run_resumes_and_heals_a_damaged_cache(collection, tiny, monkeypatch):
    shutil.rmtree(cache_folder() / "embeddings", ignore_errors=True)
    monkeypatch.setitem(embed._A_TASK, "words", 1)
    encode, asked = encoders.encode_sentences, []

    def counted(model, texts):
        asked.extend(texts)
        if len(asked) == 2:
            raise OSError("interrupted")
        return encode(model, texts)

    monkeypatch.setattr(encoders, "encode_sentences", counted)
    command = "embed", collection, "--only", "sentence", *tiny
    assert [vidrec_lab(*command).exit_code for _ in range(3)] == [1, 0, 0]
    assert len(asked) == 4 and asked.count(asked[0]) == 1
    whole = vl.Collection.open(collection).fingerprint
    next((cache_folder() / "embeddings").rglob("*.npz")).write_bytes(b"PK")
    assert vidrec_lab(*command).exit_code == 0 and len(asked) == 5
    assert vl.Collection.open(collection).fingerprint == whole


@pytest.mark.torch
def test_a_sentence_model_keeps_its_pooling_its_dense_layer_and_its_prompt(tiny, tmp_path):
    library = pytest.importorskip("sentence_transformers")
    modules = pytest.importorskip("sentence_transformers.sentence_transformer.modules")
    layers = (
        modules.Transformer(str(tiny[3])),
        modules.Pooling(16, "lasttoken"),
        modules.Dense(16, 5),
    )
    theirs = library.SentenceTransformer(
        modules=layers, prompts={"p": "how to "}, default_prompt_name="p"
    )
    theirs.save(str(tmp_path), create_model_card=False)
    texts = ["a dog", TITLES["other"]]
    ours = encoders.encode_sentences(encoders.Model.named(str(tmp_path)), texts)
    assert ours == pytest.approx(theirs.encode(texts, normalize_embeddings=True), abs=1e-4)


@pytest.mark.torch
@pytest.mark.parametrize("kind", ["Siglip", "CLIP", "Swin", "ResNet", "ViTMAE"])
def test_a_picture_model_gives_what_its_library_gives_or_is_refused(kind, tmp_path):
    transformers = pytest.importorskip("transformers")
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    size |= {"num_attention_heads": 2}
    towers = {"vision_config": size, "text_config": size}
    settings = {
        "Swin": {"embed_dim": 8, "depths": [1, 1], "num_heads": [1, 1]},
        "ResNet": {"embedding_size": 8, "hidden_sizes": [8], "depths": [1]},
        "ViTMAE": size,
    }.get(kind, towers)
    config = getattr(transformers, f"{kind}Config")(**settings)
    network = getattr(transformers, f"{kind}Model")(config).eval()
    network.save_pretrained(tmp_path)
    fill(tmp_path, {"preprocessor_config.json": {"image_processor_type": "ViTImageProcessor"}})
    frames = list(np.random.default_rng(0).integers(0, 256, (2, 40, 60, 3), np.uint8))
    model = encoders.Model.named(str(tmp_path))
    if kind == "ViTMAE":
        with pytest.raises(vl.InputError, match="no vector for a whole picture"):
            encoders.encode_pictures(model, frames)
        return
    inputs = transformers.AutoImageProcessor.from_pretrained(tmp_path)(frames, return_tensors="pt")
    output = (network.get_image_features if settings is towers else network)(**inputs)
    theirs = output.pooler_output.flatten(1).detach().numpy()
    theirs /= np.linalg.norm(theirs, axis=1, keepdims=True)
    assert encoders.encode_pictures(model, frames) == pytest.approx(theirs, abs=1e-4)


@pytest.mark.torch
@pytest.mark.parametrize("option", ["--picture-model", "--sentence-model"])
def test_a_models_own_code_is_refused_without_a_question(collection, option, tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    asked = []
    monkeypatch.setattr("builtins.input", lambda question: asked.append(question) or "n")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.A", "AutoModel": "own.B"}}
    folder = fill(tmp_path / "own", {"config.json": own, "own.py": "A = B = None"})
    only = option.split("-")[2]
    result = vidrec_lab("embed", collection, "--only", only, option, folder, "--jobs", 1)
    assert result.exit_code == 1 and "custom code" in result.output and not asked


@pytest.mark.torch
def test_a_model_of_the_wrong_kind_is_named(collection, tiny, tmp_path):
    for model in tiny[3], tmp_path:
        result = vidrec_lab("embed", collection, "--picture-model", model, "--jobs", 1)
        assert result.exit_code == 1 and "cannot be used as a model of image" in result.output


@pytest.mark.torch
def test_the_real_models_see_through_bars_and_across_languages(collection):
    pytest.importorskip("transformers")
    assert vidrec_lab("embed", collection, "--jobs", 1).exit_code == 0
    videos = vl.Collection.open(collection)
    assert len(videos.vector_notes["picture"].removeprefix("facebook/dinov2-small@")) == 40
    methods = {name: vl.Content(name) for name in ("picture", "sentence")}
    assert list(vl.run(methods, videos, ["boxed"], top=1).table["video"]) == ["plain", "plain"]
    assert list(vl.run(methods, videos, ["poster"], top=1).table["video"]) == ["other"]


@pytest.mark.torch
def test_the_default_models_lose_little_by_their_16_bit_products(files, monkeypatch):
    torch = pytest.importorskip("torch")
    eyes, ears = map(encoders.Model.named, (encoders.PICTURE_MODEL, encoders.SENTENCE_MODEL))
    frames = stills.video_stills(files / "plain.mp4", [0, 1])

    def vectors():
        words = encoders.encode_sentences(ears, [TITLES["plain"], TITLES["boxed"]])
        return np.vstack([encoders.encode_pictures(eyes, frames), words])

    quick = vectors()
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert (quick * vectors()).sum(axis=1).min() > 0.99
