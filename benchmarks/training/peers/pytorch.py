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


@peer("cnn", "torch", layout="contiguous_format")
@peer("cnn", "torch, channels last", layout="channels_last")
def cnn_torch(w, layout):
    """Pooling comes before ReLU, which gives the same result for less work."""
    torch = load_torch()
    F, layout = torch.nn.functional, getattr(torch, layout)
    pictures = torch.tensor(w.X).view(-1, w.side, w.side, 1).permute(0, 3, 1, 2)
    batches = list(zip(pictures.split(32), torch.tensor(w.y).split(32), strict=True))

    def fresh(array):
        tensor = torch.tensor(array)
        if array.ndim == 4:
            tensor = tensor.permute(0, 3, 1, 2).clone(memory_format=layout)
        return tensor.requires_grad_()

    def run():
        W1, b1, W2, b2, W3, b3, W4, b4 = params = [*map(fresh, w.start.values())]
        opt = torch.optim.Adam(params, lr=w.lr, fused=True)
        for _ in range(w.epochs):
            total = 0.0
            for x, y in batches:
                opt.zero_grad()
                maps = x.clone(memory_format=layout)
                for W, b in (W1, b1), (W2, b2):
                    maps = F.max_pool2d(F.conv2d(maps, W, b, padding=1), 2).relu()
                hidden = F.linear(maps.permute(0, 2, 3, 1).flatten(1), W3, b3).relu()
                loss = F.cross_entropy(F.linear(hidden, W4, b4), y)
                loss.backward()
                opt.step()
                total += loss.item()
        return total / len(batches)

    return run
