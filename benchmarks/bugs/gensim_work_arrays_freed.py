"""gensim 4.4.0, OWN009: with no `work` or `neu1` given, training writes to freed arrays."""

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.models.doc2vec_inner import train_document_dm

# NumPy keeps smaller blocks for reuse, which hides the fault.
SIZE = 300
WORDS = list("abcdefgh")


def train(**scratch: np.ndarray) -> None:
    model = Doc2Vec(vector_size=SIZE, min_count=1, sample=0)
    model.build_vocab([TaggedDocument(WORDS, [0])])
    for _ in range(100):
        train_document_dm(model, WORDS, [0], 0.025, **scratch)


train(work=np.zeros(SIZE, np.float32), neu1=np.zeros(SIZE, np.float32))
print("trained with the caller's arrays", flush=True)
train()
print("trained with the default ones")
