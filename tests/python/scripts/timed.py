"""One of the program's own kernels, called from Python in each way. For test_timing.py."""

import json
import tempfile

import torch

import kernproof as kp
import kernproof.torch as kpt

# With no knobs, a pick runs the variant exactly as the program's own row does.
with tempfile.NamedTemporaryFile("w") as file:
    pick = {"gpu": "any", "sm": 90, "op": "tokens_decode", "variant": "vector"}
    json.dump({"format": "kernproof-picks", "version": 1, "picks": [pick]}, file)
    file.flush()
    kpt.load_picks(file.name)


@kp.variant("tokens_decode")
def writes(tokens, values, n):
    kpt.launch("tokens_decode", tokens, values, n=n)


@kp.variant("tokens_decode")
def allocates(tokens, n):
    values = torch.empty(n, device=tokens.device)
    writes(tokens, values, n)
    return values


@kp.variant("tokens_decode")
def returns(tokens):
    return kpt.tokens_decode(tokens)


side_streams = []


@kp.variant("tokens_decode")
def on_a_side_stream(tokens, n):
    side_streams[:] = side_streams or [torch.cuda.Stream()]
    side_streams[0].wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side_streams[0]):
        return allocates(tokens, n)


if __name__ == "__main__":
    kp.main()
