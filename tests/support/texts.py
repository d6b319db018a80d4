"""Made messages, and encoders that need no download."""

import torch
from sentence_transformers import SentenceTransformer
from transformers import (
    BertConfig,
    BertModel,
    BertTokenizerFast,
    SiglipConfig,
    SiglipImageProcessor,
    SiglipModel,
    SiglipProcessor,
)

from wlkit import datasets
from wlkit.course import help_desk, synthetic_messages

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SIGLIP = "google/siglip-base-patch16-224"


def messages(folder):
    truth = help_desk(folder / "messages.csv", rows=300)
    reading = {"present": "topic", "id": "ticket", "kinds": {"team": "ignore"}}
    X, _ = datasets.read_table(folder / "messages.csv", **reading)
    return X, truth.set_axis(X.index)


def tiny_encoder(folder, seed=0):
    """Its weights are random, so an embedding is about the mean of its words' random vectors."""
    words = " ".join([*synthetic_messages.WORDS.values(), synthetic_messages.FILLER]).split()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(words))]
    folder.mkdir(exist_ok=True)
    (folder / "vocab.txt").write_text("\n".join(words), encoding="utf-8")
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"hidden_size": 48, "intermediate_size": 8, "num_hidden_layers": 1}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    SentenceTransformer(str(folder), device="cpu").save(str(folder), create_model_card=False)
    return folder


def tiny_dual_encoder(folder, seed=0):
    """SigLIP's architecture at a toy size, with random weights."""
    tokenizer = BertTokenizerFast.from_pretrained(tiny_encoder(folder.with_name("its words")))
    tokenizer.model_input_names = ["input_ids"]
    tower = {"hidden_size": 16, "intermediate_size": 8, "num_hidden_layers": 1}
    tower["num_attention_heads"] = 2
    config = SiglipConfig(
        text_config=tower | {"vocab_size": len(tokenizer), "max_position_embeddings": 16},
        vision_config=tower | {"image_size": 16, "patch_size": 8},
    )
    torch.manual_seed(seed)
    SiglipModel(config).save_pretrained(folder)
    sizing = SiglipImageProcessor(size={"height": 16, "width": 16})
    SiglipProcessor(sizing, tokenizer).save_pretrained(folder)
    return folder
