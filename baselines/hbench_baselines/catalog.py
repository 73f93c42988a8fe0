"""The built-in models. They are named as text, so that listing them imports none."""

from dataclasses import replace

from hbench import BuiltIn

_RANDOM = "hbench_baselines.random_model"
_RETRIEVAL = "hbench_baselines.retrieval"
_TOUCH = "hbench_baselines.touch"
_EEG = "hbench_baselines.eeg"
_TORCH = "baselines"

_MODELS = [
    BuiltIn(
        "random",
        "Random answers, which score chance",
        {
            "retrieval": f"{_RANDOM}:RandomEncoder",
            "touch": f"{_RANDOM}:RandomEncoder",
            "eeg": f"{_RANDOM}:RandomClassifier",
        },
    ),
    BuiltIn(
        "classic",
        "Fixed features and a linear map; shrinkage LDA for EEG",
        {
            "retrieval": f"{_RETRIEVAL}.classic:ClassicRetrieval",
            "touch": f"{_TOUCH}.classic:ClassicTouch",
            "eeg": f"{_EEG}.classic:ShrinkageLda",
        },
    ),
    BuiltIn(
        "hapticlip",
        "Our own: a sentence encoder with a phrasebook",
        {"retrieval": f"{_RETRIEVAL}.hapticlip:Hapticlip"},
        _TORCH,
    ),
    BuiltIn(
        "in-words",
        "Describes a vibration in words, zero-shot",
        {"retrieval": f"{_RETRIEVAL}.in_words:InWords"},
        _TORCH,
    ),
    BuiltIn(
        "hapticcap-framework",
        "The HapticCap paper's text and audio encoders",
        {"retrieval": f"{_RETRIEVAL}.framework:HapticCapFramework"},
        _TORCH,
    ),
    BuiltIn(
        "open_clip",
        "Any OpenCLIP model, zero-shot",
        {"touch": f"{_TOUCH}.open_clip_model:OpenClip"},
        _TORCH,
        argument="ARCH/WEIGHTS",
    ),
    BuiltIn(
        "hf",
        "A Hub model that embeds images and texts, or answers in words",
        {"touch": f"{_TOUCH}.hub_model:hub_model"},
        _TORCH,
        argument="REPOSITORY",
    ),
    BuiltIn("tlv-link", "The TLV paper's LoRA, on CLIP or SigLIP", {"touch": f"{_TOUCH}.tlv_link:tlv_link"}, _TORCH),
    BuiltIn(
        "tlv-link-small",
        "A stand-in for it, on small towers",
        {"touch": f"{_TOUCH}.tlv_link:tlv_link_small"},
        _TORCH,
    ),
    BuiltIn(
        "linear-probe",
        "A reference line: supervised, on DINOv2 features",
        {"touch": f"{_TOUCH}.probe:LinearProbe"},
        _TORCH,
    ),
    BuiltIn("majority", "Always the commonest training class", {"eeg": f"{_EEG}.classic:Majority"}),
    BuiltIn("mixed-lda", "Our own: mixed-effects LDA on EEG features", {"eeg": f"{_EEG}.mixed_lda:MixedLda"}),
    BuiltIn(
        "aligned-lda",
        "The same, after aligning subjects; transductive",
        {"eeg": f"{_EEG}.aligned_lda:AlignedLda"},
    ),
    BuiltIn("xdawn", "xDAWN covariances in the tangent space", {"eeg": f"{_EEG}.xdawn:XdawnTangentSpace"}, "eeg"),
    BuiltIn("atcnet", "ATCNet, with the EEG paper's recipe", {"eeg": f"{_EEG}.networks:atcnet"}, _TORCH),
    BuiltIn("eeg-conformer", "EEG Conformer, with that recipe", {"eeg": f"{_EEG}.networks:eeg_conformer"}, _TORCH),
    BuiltIn("eeg-inception", "EEG Inception, with that recipe", {"eeg": f"{_EEG}.networks:eeg_inception"}, _TORCH),
    BuiltIn(
        "braindecode",
        "Any braindecode network, with that recipe",
        {"eeg": f"{_EEG}.networks:braindecode_network"},
        _TORCH,
        argument="NAME",
    ),
    BuiltIn(
        "torch-network",
        "Your own nn.Module, with that recipe",
        {"eeg": f"{_EEG}.networks:own_network"},
        _TORCH,
        wraps_networks=True,
    ),
]
MODELS = [replace(model, caches_by_content=True) for model in _MODELS]
