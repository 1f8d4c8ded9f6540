"""Turns text into a vector, on the CPU. Needs the `embeddings` extra."""

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Tokenizer

_MODEL = "Xenova/all-MiniLM-L6-v2"


class Encoder:
    def __init__(self) -> None:
        tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
        tokenizer.truncation = None
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        options = SessionOptions()
        options.intra_op_num_threads = 1  # the worker's other cores are for deployments
        weights = _fetch("onnx/model_quantized.onnx")
        self._session = InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def encode(self, text: str, max_tokens: int) -> bytes:
        """A unit vector of float32. Texts are not batched: a quantised model's answer would depend on the batch."""
        *tokens, end = self._tokenizer.encode(text.encode(errors="replace").decode()).ids
        ids = np.array([[*tokens[: max_tokens - 1], end]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return bytes((mean / np.linalg.norm(mean)).astype("<f4").tobytes())


def _fetch(file: str) -> str:
    """Once the file is cached the hub is not asked again, so its outage delays no worker."""
    cached = try_to_load_from_cache(_MODEL, file)
    return cached if isinstance(cached, str) else str(hf_hub_download(_MODEL, file))
