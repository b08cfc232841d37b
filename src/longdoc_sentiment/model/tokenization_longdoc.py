"""A tokenizer that keeps whole documents and marks each sentence end with the separator token."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import regex
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoTokenizer, BatchEncoding, PreTrainedTokenizerFast

from .sentences import sentence_spans

UNLIMITED_LENGTH = 1_000_000_000
_SENTENCES_AT_ONCE = 2048  # the backend's records are large, so a book goes through it in parts


class LongDocTokenizer(PreTrainedTokenizerFast):
    """Gives `[CLS] sentence [SEP] sentence [SEP]`. The model cuts that into segments."""

    model_input_names = ["input_ids", "attention_mask"]

    @classmethod
    def from_encoder(cls, encoder: Any, **kwargs: Any) -> LongDocTokenizer:
        """From an encoder's name or folder."""
        stock = AutoTokenizer.from_pretrained(encoder, **kwargs)
        if isinstance(stock, cls):
            return stock
        if None in (stock.cls_token, stock.sep_token, stock.pad_token):
            raise ValueError("The encoder is not BERT-like: its tokenizer needs CLS, SEP and padding tokens.")
        names = ("cls_token", "sep_token", "pad_token", "unk_token", "mask_token")
        tokens = {name: getattr(stock, name) for name in names if getattr(stock, name) is not None}
        return cls(tokenizer_object=stock.backend_tokenizer, **tokens).adapt()

    def adapt(self) -> LongDocTokenizer:
        """Turns an encoder's own rules into ours. Do it once: the change is saved with the tokenizer."""
        self.model_max_length = UNLIMITED_LENGTH
        self.split_special_tokens = self.init_kwargs["split_special_tokens"] = True
        for leftover in ("max_length", "stride", "truncation_side", "truncation_strategy", "pad_to_multiple_of"):
            self.init_kwargs.pop(leftover, None)
        _prepare_backend(self.backend_tokenizer, self.all_special_tokens)
        return self

    def encode_documents(self, texts: Sequence[str]) -> list[list[int]]:
        spans = [sentence_spans(text) for text in texts]
        sentences = [text[start:end] for text, own in zip(texts, spans, strict=True) for start, end in own]
        pieces = (
            encoding.ids
            for start in range(0, len(sentences), _SENTENCES_AT_ONCE)
            for encoding in self._backend().encode_batch_fast(
                sentences[start : start + _SENTENCES_AT_ONCE], add_special_tokens=False
            )
        )
        first, mark = self.cls_token_id, self.sep_token_id
        return [_joined([next(pieces) for _ in own], first, mark) for own in spans]

    def character_offsets(self, text: str) -> list[tuple[int, int]]:
        """For each id that `encode_documents` gives, its span in `text`; (0, 0) for special tokens."""
        pieces = []
        for start, end in sentence_spans(text):
            offsets = self._backend().encode(text[start:end], add_special_tokens=False).offsets
            pieces.append([(start + left, start + right) for left, right in offsets])
        return _joined(pieces, (0, 0), (0, 0))

    def __call__(
        self,
        text: str | Sequence[str],
        text_pair: None = None,
        add_special_tokens: bool = True,
        truncation: bool | str | None = None,
        max_length: int | None = None,
        return_tensors: str | None = None,
        padding: bool | str = False,
        **kwargs: Any,
    ) -> BatchEncoding:
        """As the stock call. Nothing is cut unless both `truncation` and `max_length` are given."""
        texts = [text] if isinstance(text, str) else list(text)
        if text_pair is not None or not all(isinstance(item, str) for item in texts):
            raise ValueError("Give one string for each document. Join a title and its body with a blank line.")
        known = ("pad_to_multiple_of", "padding_side", "return_attention_mask", "verbose")
        if unsupported := [name for name, value in kwargs.items() if value and name not in known]:
            raise ValueError(f"LongDocTokenizer does not support {', '.join(unsupported)}.")
        if padding == "max_length" and not max_length:
            raise ValueError("Documents have no maximum length to pad to. Use padding=True, or a padding collator.")
        documents = self.encode_documents(texts)
        if max_length and truncation not in (None, False, "do_not_truncate"):
            documents = [ids if len(ids) <= max_length else [*ids[: max_length - 1], ids[-1]] for ids in documents]
        if not add_special_tokens:
            documents = [[token for token in ids[1:] if token != ids[-1]] for ids in documents]
        return self.pad(
            {"input_ids": documents[0] if isinstance(text, str) and return_tensors is None else documents},
            padding=padding,
            max_length=max_length if padding == "max_length" else None,
            return_tensors=return_tensors,
            **{name: value for name, value in kwargs.items() if name in known},
        )

    def encode(self, text: str, *args: Any, **kwargs: Any) -> Any:
        return self(text, *args, **kwargs)["input_ids"]

    def _backend(self) -> Tokenizer:
        backend = self.backend_tokenizer
        if not backend.encode_special_tokens:  # this flag is not saved with the backend
            backend.encode_special_tokens = True
        return backend


def _joined(sentences: list[list[Any]], first: Any, mark: Any) -> list[Any]:
    joined = [first]
    for sentence in [sentence for sentence in sentences if sentence] or [[]]:
        joined += sentence
        joined.append(mark)
    return joined


def _prepare_backend(backend: Tokenizer, special_tokens: list[str]) -> None:
    backend.no_truncation()
    backend.no_padding()
    # Composed and decomposed accents must give the same tokens.
    backend.normalizer = normalizers.Sequence([normalizers.NFC(), *filter(_exists, [backend.normalizer])])
    if isinstance(backend.model, models.Unigram):
        # Its vocabulary holds "</s>" as an ordinary piece. A cut after the "<" keeps a literal one from matching.
        starts = "|".join(f"{regex.escape(token[0])}(?={regex.escape(token[1:])})" for token in special_tokens)
        cut = pre_tokenizers.Split(Regex(starts), "merged_with_previous")
        backend.pre_tokenizer = pre_tokenizers.Sequence([*filter(_exists, [backend.pre_tokenizer]), cut])


def _exists(step: Any) -> bool:
    return step is not None
