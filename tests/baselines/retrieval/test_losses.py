"""The loss that the paper prints cannot align signals with captions. The default one can."""

import math

import pytest
import torch
from hypothesis import given, strategies as st
from torch.nn.functional import normalize

from hbench_baselines.retrieval.framework import losses

ITEMS = torch.arange(8).repeat_interleave(4)
CATEGORIES = torch.arange(32) % 2


def unit_vectors(seed, rows=32):
    return normalize(torch.randn(rows, 16, generator=torch.Generator().manual_seed(seed), dtype=torch.float64))


@given(st.integers(0, 10_000))
def test_turning_the_text_space_leaves_the_printed_loss_unchanged(seed):
    vibrations, texts, rotation = unit_vectors(seed), unit_vectors(seed + 1), torch.linalg.qr(unit_vectors(seed, 16)).Q
    before, after = (
        losses.paper(vibrations, side, ITEMS, CATEGORIES, 0.1).item() for side in (texts, texts @ rotation)
    )
    assert after == pytest.approx(before, abs=1e-9)


def test_the_printed_loss_scores_the_best_ranking_and_the_worst_alike():
    vibrations = unit_vectors(0, 8)[ITEMS]
    printed, ours = (
        [loss(vibrations, sign * vibrations, ITEMS, CATEGORIES, 0.1).item() for sign in (1, -1)]
        for loss in (losses.paper, losses.cross_modal)
    )
    assert printed[0] == printed[1]
    assert ours[0] + 10 < ours[1]


@pytest.mark.parametrize(("name", "aligns"), [("paper", False), ("cross-modal", True)])
def test_only_the_cross_modal_loss_trains_free_vectors_to_retrieve(name, aligns):
    signals, texts = unit_vectors(1, 8).requires_grad_(), unit_vectors(2).requires_grad_()
    optimizer, history = torch.optim.Adam([signals, texts], lr=0.05), []
    for _ in range(100):
        optimizer.zero_grad()
        history.append(losses.BY_NAME[name](normalize(signals)[ITEMS], normalize(texts), ITEMS, CATEGORIES, 0.1))
        history[-1].backward()
        optimizer.step()
    precision = (ITEMS[(signals @ normalize(texts).T).topk(4).indices] == torch.arange(8)[:, None]).float().mean()
    assert history[-1] < history[0] / 2
    assert precision == 1 if aligns else precision < 0.3


def test_the_printed_loss_is_equation_1():
    vibrations, texts = unit_vectors(3), unit_vectors(4)
    z, labels = torch.cat([vibrations, texts], dim=1), list(zip(ITEMS.tolist(), CATEGORIES.tolist(), strict=True))
    total = 0
    for i in range(32):
        terms = {a: math.exp(z[i] @ z[a] / 0.1) for a in range(32) if a != i}
        positives = [j for j in terms if labels[j] == labels[i]]
        total -= sum(math.log(terms[j] / sum(terms.values())) for j in positives) / len(positives)
    assert losses.paper(vibrations, texts, ITEMS, CATEGORIES, 0.1).item() == pytest.approx(total / 32)


@pytest.mark.parametrize("loss", losses.BY_NAME.values())
@pytest.mark.parametrize("rows", [1, 5])
def test_a_batch_with_one_caption_a_signal_has_finite_gradients(loss, rows):
    texts = unit_vectors(5, rows).requires_grad_()
    loss(unit_vectors(6, rows), texts, torch.arange(rows), torch.zeros(rows), 0.1).backward()
    assert texts.grad.isfinite().all()
