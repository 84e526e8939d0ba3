"""PyTorch: eager, with fused optimisers."""

from functools import partial

from .entries import peer


def load_torch():
    import torch

    torch.set_num_threads(1)
    return torch


def torch_mlp(w, batches, loss, optimiser):
    torch = load_torch()

    def run():
        params = [torch.tensor(p, requires_grad=True) for p in w.start]
        opt = optimiser(params)
        for _ in range(w.epochs):
            for x, target in batches:
                opt.zero_grad()
                loss(x, target, *params).backward()
                opt.step()
        return [p.detach().numpy() for p in params]

    return run


@peer("backprop", "torch", slow=True)
def backprop_torch(w):
    torch = load_torch()

    def loss(x, target, W1, b1, W2, b2):
        out = torch.addmm(b2, torch.addmm(b1, x, W1).sigmoid(), W2).sigmoid()
        return torch.nn.functional.mse_loss(out, target, reduction="sum")

    batches = list(zip(torch.tensor(w.X).split(1), torch.tensor(w.T).split(1), strict=True))
    return torch_mlp(
        w, batches, loss, partial(torch.optim.SGD, lr=w.lr / 2, momentum=w.momentum, fused=True)
    )


@peer("minibatch", "torch")
def minibatch_torch(w):
    torch = load_torch()

    def loss(x, target, W1, b1, W2, b2):
        return torch.nn.functional.cross_entropy(
            torch.addmm(b2, torch.addmm(b1, x, W1).relu(), W2), target
        )

    batches = list(
        zip(torch.tensor(w.X).split(w.batch), torch.tensor(w.y).split(w.batch), strict=True)
    )
    optimiser = (
        torch.optim.Adam if w.solver == "adam" else partial(torch.optim.SGD, momentum=w.momentum)
    )
    return torch_mlp(w, batches, loss, partial(optimiser, lr=w.lr, fused=True))


@peer("elman", "torch", slow=True)
def elman_torch(w):
    torch = load_torch()
    windows = list(
        zip(torch.eye(31)[w.x].split(w.window), torch.tensor(w.y).split(w.window), strict=True)
    )

    def run():
        rnn, head = torch.nn.RNN(31, 150), torch.nn.Linear(150, 31)
        rnn.bias_hh_l0.requires_grad_(False).zero_()
        params = [rnn.weight_ih_l0, rnn.weight_hh_l0, rnn.bias_ih_l0, head.weight, head.bias]
        for p, value in zip(params, w.start, strict=True):
            p.data.copy_(torch.tensor(value.T))
        opt, h = torch.optim.SGD(params, lr=w.lr, fused=True), torch.zeros(1, 150)
        for x, y in windows:
            opt.zero_grad()
            states, h = rnn(x, h.detach())
            torch.nn.functional.cross_entropy(head(states), y, reduction="sum").backward()
            opt.step()
        return [p.detach().numpy().T for p in params]

    return run
