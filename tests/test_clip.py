"""The real loading code, on a tiny CLIP with random weights."""

import numpy as np
import pytest
from PIL import Image

from scenecheck.compare import clip


@pytest.fixture
def pictures(tmp_path):
    paths = [str(tmp_path / f"{seed}.png") for seed in range(20)]
    for seed, path in enumerate(paths):
        Image.fromarray(np.random.default_rng(seed).integers(0, 256, (6, 9, 4), np.uint8)).save(
            path
        )
    return paths


@pytest.fixture
def tiny(tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    tower |= {"num_attention_heads": 2}
    vision = tower | {"image_size": 16, "patch_size": 8}
    config = transformers.CLIPConfig(text_config=tower, vision_config=vision, projection_dim=8)
    network = transformers.CLIPModel(config).eval()
    processor = transformers.CLIPImageProcessor(size={"shortest_edge": 16}, crop_size=16)
    network.save_pretrained(tmp_path / "tiny")
    processor.save_pretrained(tmp_path / "tiny")
    return str(tmp_path / "tiny"), network, processor


def test_without_the_extra_there_is_no_value_but_a_reason(pictures, monkeypatch):
    monkeypatch.setattr(clip, "find_spec", lambda name: None)
    found = clip.n_clip([pictures[:2]], "without-the-extra")
    assert found.values == [None] and 'install ".[clip]"' in str(found.reason)


@pytest.mark.clip
def test_it_is_one_minus_the_cosine_of_the_model_s_own_embeddings(tiny, pictures):
    import torch

    folder, network, processor = tiny
    images = [Image.open(path).convert("RGB") for path in pictures]
    with torch.no_grad():
        inputs = processor(images=images, return_tensors="pt")
        vectors = network(input_ids=torch.tensor([[1, 2]]), **inputs).image_embeds
    expected = 1 - torch.cosine_similarity(vectors, vectors[:1])
    loads = clip._load.cache_info().misses
    found = clip.n_clip([(path, pictures[0]) for path in pictures], folder)
    assert found.values == pytest.approx(expected.tolist(), abs=1e-5)
    assert found.reason is None and found.values[0] == 0 and min(found.values[1:]) > 1e-4
    clip.n_clip([pictures[:2]], folder)
    assert clip._load.cache_info().misses == loads + 1


@pytest.mark.clip
def test_sixteen_bits_of_grey_look_as_eight_do(tiny, tmp_path):
    grey = np.random.default_rng(0).integers(0, 256, (9, 9), np.uint8)
    Image.fromarray(grey).save(tmp_path / "8.png")
    Image.fromarray(grey * np.uint16(257)).save(tmp_path / "16.png")
    assert clip.n_clip([(tmp_path / "8.png", tmp_path / "16.png")], tiny[0]).values == [0]


@pytest.mark.clip
def test_a_model_that_is_missing_damaged_or_half_there_gives_no_value(tiny, pictures, tmp_path):
    _, network, processor = tiny
    text_only = {key: value for key, value in network.state_dict().items() if "text" in key}
    for name in "half", "damaged":
        network.save_pretrained(tmp_path / name, state_dict=dict(text_only))
        processor.save_pretrained(tmp_path / name)
    (tmp_path / "damaged/model.safetensors").write_text("junk")
    for name in "missing", "damaged", "half":
        found = clip.n_clip([pictures[:2]], str(tmp_path / name))
        assert found.values == [None] and name in str(found.reason)
