"""Nearly equal prompts: most people tried a prompt and then a rewording of it."""

from itertools import combinations

from hbench.sdk import AnswerKey, Finding, counted, normalised
from hbench_tasks.dev_split import shared_with_sibling
from hbench_tasks.hapticgen.importer import groups_by_signal

NEARLY_EQUAL = 0.6
"""The share of two prompts' distinct words that both have."""


def prompt_shortcuts(key: AnswerKey) -> list[Finding]:
    return [_nearly_equal_prompts(key), shared_with_sibling(key.manifest, "signal", groups_by_signal)]


def _nearly_equal_prompts(key: AnswerKey) -> Finding:
    """By their words, which is a check of the groups: those were made from embeddings."""
    prompts = [
        (set(normalised(text).split()), group) for text, group in key.table.select("text", "group").unique().rows()
    ]
    parted = [
        one_group != other_group
        for (one, one_group), (other, other_group) in combinations(prompts, 2)
        if len(one & other) >= NEARLY_EQUAL * len(one | other)
    ]
    return Finding(
        topic="prompts",
        text=f"{counted(len(parted), 'pair')} of prompts have at least {NEARLY_EQUAL:.0%} of their words in common, "
        f"and {sum(parted)} of those pairs lie in two groups. No participant is named, so one person's unlike prompts "
        "can be on both sides of a fold.",
        figures={"nearly equal pairs": len(parted), "pairs in two groups": sum(parted)},
        leak=any(parted),
    )
