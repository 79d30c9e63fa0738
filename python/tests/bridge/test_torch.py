"""Modules train through cleat as they do in PyTorch."""

import copy
import math

import pytest
import torch
import torch.nn.functional as F
import torchvision
from torch import nn

import cleat.torch

pytestmark = pytest.mark.filterwarnings("ignore::cleat.Notice", "ignore:enable_nested_tensor")

MOMENTUM = 0.9


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class Net(nn.Module):
    """`forward` takes this module and its input."""

    def __init__(self, forward, **parts):
        super().__init__()
        self.function = forward
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.function(self, x)


def trained_by_pytorch(module, x, y, loss, dtype, batch_size, lr):
    module = copy.deepcopy(module).to(dtype)
    x, y = (value.to(dtype) if value.is_floating_point() else value for value in (x, y))
    optimizer = torch.optim.SGD(module.parameters(), lr, MOMENTUM)
    for inputs, targets in zip(x.split(batch_size), y.split(batch_size), strict=True):
        optimizer.zero_grad()
        loss(module(inputs.clone()), targets).backward()
        optimizer.step()
    return module


def distance(module, exact):
    pairs = zip(module.state_dict().values(), exact.state_dict().values(), strict=True)
    return math.sqrt(sum(float((own.double() - other).square().sum()) for own, other in pairs))


def errors_after_three_steps(module, x, y, loss="cross_entropy", function=F.cross_entropy, lr=0.01):
    """cleat's and float32 PyTorch's distances from float64 PyTorch, and how far the weights moved."""
    batch_size = len(x) // 3
    exact = trained_by_pytorch(module, x, y, function, torch.float64, batch_size, lr)
    single = trained_by_pytorch(module, x, y, function, torch.float32, batch_size, lr)
    moved = distance(module, exact)
    sgd = {"rule": "sgd", "lr": lr, "momentum": MOMENTUM}
    settings = {"optimizer": sgd, "epochs": 1, "batch_size": batch_size, "shuffle": False}
    assert len(cleat.torch.fit(module, x, y, loss=loss, progress=False, **settings)) == 1
    return distance(module, exact), distance(single, exact), moved


def encoder(**options):
    return nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 4, 32, dropout=0, **options), 2, nn.LayerNorm(16))


def last_states(m, x):
    _, (h_n, _) = m.lstm(x)
    return m.out(torch.cat([h_n[-2], h_n[-1]], dim=1))


PUBLISHED = {
    "resnet18": lambda: (torchvision.models.resnet18(num_classes=5), (3, 64, 64)),
    "mobilenet_v2": lambda: (torchvision.models.mobilenet_v2(num_classes=5, dropout=0), (3, 64, 64)),
    "lstm": lambda: (
        Net(last_states, lstm=nn.LSTM(16, 24, 2, batch_first=True, bidirectional=True), out=nn.Linear(48, 5)),
        (11, 16),
    ),
    "transformer": lambda: (
        Net(lambda m, x: m.out(m.encoder(x).mean(1)), encoder=encoder(batch_first=True), out=nn.Linear(16, 5)),
        (11, 16),
    ),
}


# At the higher rate, three steps of the deep networks already amplify any rounding.
@pytest.mark.parametrize("lr", [1e-2, 1e-4])
@pytest.mark.parametrize("name", PUBLISHED)
def test_weights_are_as_near_to_float64_as_pytorchs_own(name, lr):
    module, example = PUBLISHED[name]()
    own, pytorchs, moved = errors_after_three_steps(module, torch.randn(24, *example), torch.randint(5, (24,)), lr=lr)
    print(f"{name} at {lr}: cleat {own:.3g}, float32 PyTorch {pytorchs:.3g}, of a move of {moved:.3g}")
    assert own <= 10 * pytorchs


def images(m, x):
    x = (x - m.mean) / 2 * m.gain.view(1, -1, 1, 1)
    x = F.max_pool2d(m.conv(x).relu_(), 3, 1, 1)
    x += m.group(2 * x).sigmoid()
    x = x * F.hardsigmoid(F.adaptive_avg_pool2d(x, 1)).expand_as(x)
    x = torch.cat([m.up(F.avg_pool2d(x, 2)), F.interpolate(F.adaptive_max_pool2d(x, 4), scale_factor=2)], 1)
    x = m.norm(x.permute(0, 2, 3, 1)).movedim(-1, 1)[:, :, 1:-1]
    return F.log_softmax(m.out(F.silu(x).amax((2, 3)) - F.relu6(x).mean(3).mean(2)), dim=1)


def text(m, x):
    x = m.embed(x) * math.sqrt(6) + m.places(torch.arange(x.shape[1]))
    pooled = [F.max_pool1d(F.gelu(conv(x.transpose(1, 2))), 2).max(2).values for conv in m.convs]
    return m.out(torch.stack(pooled, 1).view(len(x), -1))


def time_first(m, x):
    assert x.dim() == 3
    y, h_n = m.gru(x.permute(1, 0, 2), torch.zeros(4, x.size(0), 5).to(x))
    lower = h_n.view(2, 2, x.size(0), 5)[0].transpose(0, 1).flatten(1)
    y, (h, _) = m.lstm(y)
    return m.out(torch.cat([lower, y[0], h.squeeze(0), y[-1].chunk(2, dim=-1)[1]], -1))


def causal(m, x):
    frames = x.size(1)
    x = (x + m.table[:, :frames]).transpose(0, 1)
    x = m.encoder(x, nn.Transformer.generate_square_subsequent_mask(frames, dtype=x.dtype))
    return m.out(m.attend(x, x, x)[0][-1])


def columns(m, x):
    x = F.leaky_relu(m.norm(m.conv(x)), 0.2)
    batch, channels, height, width = x.shape
    y, _ = m.lstm(x.view(batch, channels * height, width).permute(2, 0, 1))
    return m.out(y).log_softmax(2)


def extracted(m, x):
    with torch.no_grad():
        features = m.backbone(x)
    return m.out(features + m.other(x).detach())


def rows(m, x):
    y = same = m.first(x) @ m.matrix
    y += 1
    y = m.second(same.transpose(0, 1).reshape(-1, 4)).relu().view(x.size(1), len(x), -1)
    return F.glu((y.softmax(0) * y).sum(0) + y[-1:].squeeze(0))


def ctc(outputs, targets):
    frames, batch, _ = outputs.shape
    return F.ctc_loss(outputs, targets, [frames] * batch, [targets.shape[1]] * batch, reduction="sum") / batch


def labels(*shape):
    return torch.randint(3, (12, *shape))


FORMS = {
    "images": lambda: (
        Net(
            images,
            mean=nn.Parameter(torch.randn(2, 1, 1), requires_grad=False),
            gain=nn.Parameter(torch.rand(2)),
            conv=nn.Conv2d(2, 4, 3, padding="same", dilation=2, groups=2),
            group=nn.GroupNorm(2, 4, affine=False),
            up=nn.ConvTranspose2d(4, 2, 3, 2, 1, output_padding=1),
            norm=nn.LayerNorm(6, bias=False),
            out=nn.Linear(6, 3),
        ),
        torch.randn(12, 2, 8, 8),
        labels(),
    ),
    "text": lambda: (
        Net(
            text,
            embed=nn.Embedding(7, 6, padding_idx=0),
            places=nn.Embedding(20, 6),
            convs=nn.ModuleList(nn.Conv1d(6, 4, kernel) for kernel in (2, 3)),
            out=nn.Linear(8, 3),
        ),
        torch.randint(7, (12, 9)),
        labels(),
    ),
    "time first": lambda: (
        Net(time_first, gru=nn.GRU(4, 5, 2, bidirectional=True), lstm=nn.LSTM(10, 4, bias=False), out=nn.Linear(20, 3)),
        torch.randn(12, 3, 4),
        labels(),
    ),
    "causal": lambda: (
        Net(
            causal,
            table=nn.Parameter(torch.randn(1, 10, 16)),
            encoder=encoder(norm_first=True, activation="gelu"),
            attend=nn.MultiheadAttention(16, 2, bias=False),
            out=nn.Linear(16, 3),
        ),
        torch.randn(12, 7, 16),
        labels(),
    ),
    "ctc": lambda: (
        Net(
            columns,
            conv=nn.Conv2d(1, 2, 3),
            norm=nn.BatchNorm2d(2, momentum=None),
            lstm=nn.LSTM(6, 5),
            out=nn.Linear(5, 4),
        ),
        torch.randn(12, 1, 5, 9),
        labels(2) + 1,
        "ctc",
        ctc,
    ),
    "no gradient": lambda: (
        Net(
            extracted,
            backbone=nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4)),
            other=nn.Linear(4, 4),
            out=nn.Linear(4, 3),
        ),
        torch.randn(12, 4),
        labels(),
    ),
    "frames as rows": lambda: (
        Net(rows, first=nn.Linear(2, 5), matrix=nn.Parameter(torch.randn(5, 4)), second=nn.Linear(4, 6)),
        torch.randn(12, 5, 2),
        labels(),
    ),
    "a mask": lambda: (
        Net(lambda m, x: m.conv(x).sigmoid().squeeze(1), conv=nn.Conv2d(2, 1, 1)),
        torch.randn(12, 2, 3, 4),
        torch.rand(12, 3, 4),
        "binary_cross_entropy",
        F.binary_cross_entropy,
    ),
    "reshaped probabilities": lambda: (
        Net(lambda m, x: m.out(x).view(-1, 3, 2), out=nn.Linear(4, 6)),
        torch.randn(12, 4),
        torch.randn(12, 3, 2).softmax(1),
    ),
    "a class for each pixel": lambda: (nn.Conv2d(2, 3, 1), torch.randn(12, 2, 3, 3), labels(3, 3)),
    "probabilities for each frame": lambda: (
        nn.Conv1d(2, 3, 1),
        torch.randn(12, 2, 5),
        torch.randn(12, 3, 5).softmax(1),
    ),
    "channels first": lambda: (
        nn.Sequential(
            nn.ConvTranspose1d(2, 4, 2, 2),
            nn.BatchNorm1d(4),
            nn.Hardswish(),
            nn.AvgPool1d(2),
            nn.Upsample(scale_factor=3),
            nn.Softmax(1),
        ),
        torch.randn(12, 2, 5),
        torch.randn(12, 4, 15),
        "mse",
        F.mse_loss,
    ),
    "one probability from bytes": lambda: (
        Net(lambda m, x: m.out(x.to(m.out.weight.dtype) / 255).squeeze().sigmoid(), out=nn.Linear(4, 1)),
        torch.randint(256, (12, 4), dtype=torch.uint8),
        torch.rand(12),
        "binary_cross_entropy",
        F.binary_cross_entropy,
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_forms(name):
    own, _, moved = errors_after_three_steps(*FORMS[name]())
    assert own < 1e-3 * moved


def test_requires_grad_and_modes_are_respected():
    module = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Linear(4, 3))
    module[:2].requires_grad_(False)
    module[2].bias.requires_grad_(False)
    module[3].eval()
    before = copy.deepcopy(module)
    own, _, moved = errors_after_three_steps(module, torch.randn(12, 4), labels())
    assert own < 1e-3 * moved
    assert torch.equal(module[0].weight, before[0].weight) and torch.equal(module[2].bias, before[2].bias)
    assert module[1].num_batches_tracked == 3 and module.training and not module[3].training


def test_examples_may_lie_along_another_axis():
    module = encoder()
    x, y = torch.randn(5, 6, 16), torch.randn(5, 6, 16)
    with pytest.raises(cleat.Error, match="batch_axis"):
        cleat.torch.convert(module, x)
    before = F.mse_loss(module(x), y).item()
    history = cleat.torch.fit(module, x, y, loss="mse", batch_axis=1, epochs=2, valid=(x, y), progress=False)
    assert history[0]["loss"] == pytest.approx(before, rel=1e-5)
    assert history[1]["valid_loss"] == pytest.approx(F.mse_loss(module(x), y).item(), rel=1e-5)


def test_lengths_are_as_packed_sequences():
    module = Net(last_states, lstm=nn.LSTM(2, 3, batch_first=True, bidirectional=True), out=nn.Linear(6, 3))
    x, y, lengths = torch.randn(12, 6, 2), labels(), torch.randint(1, 7, (12,))
    alone = torch.cat([module(one[None, :length]) for one, length in zip(x, lengths, strict=True)])
    history = cleat.torch.fit(module, x, y, epochs=1, data={"train": {"lengths": lengths}}, progress=False)
    assert history[0]["loss"] == pytest.approx(F.cross_entropy(alone, y).item(), rel=1e-5)


def test_what_would_train_something_else_is_refused():
    x = torch.randn(12, 6, 4)
    with pytest.raises(cleat.Error, match="either of two axes"):
        cleat.torch.fit(nn.Sequential(nn.Linear(4, 9), nn.Unflatten(1, (3, 3))), x[:, 0], labels(3))
    summed = Net(lambda m, x: m.out(x).sum(1), out=nn.Linear(4, 3))
    with pytest.raises(cleat.Error, match="sum along an example's length"):
        cleat.torch.fit(summed, x, labels(), data={"train": {"lengths": [3] * 12}})


def test_converted_layers_have_pytorchs_names_and_the_module_is_untouched():
    module = Net(
        last_states,
        lstm=nn.LSTM(2, 3, 2, batch_first=True, bidirectional=True),
        out=nn.Sequential(nn.BatchNorm1d(6), nn.Dropout(0.3), nn.Linear(6, 3)),
    )
    module.eval()
    before = copy.deepcopy(module)
    x = torch.randn(12, 6, 2)
    layers = cleat.torch.convert(module, x[:1])
    assert distance(module, before) == 0 and not module.out.training
    assert {"type": "dropout", "name": "out.1.dropout", "rate": 0.3} in layers
    config = {"data": {"train": {"inputs": x, "targets": labels()}}, "model": layers, "loss": "cross_entropy"}
    weights = cleat.train(config, "run", progress=False).model.weights()
    module.load_state_dict({name: torch.from_numpy(values) for name, values in weights.items()})


@pytest.mark.parametrize(
    "forward, message",
    [
        (lambda m, x: torch.cumsum(m.fc(x), 1), r"test_torch.py:\d+, in Net: cannot convert cumsum.*\n.*torch.cumsum"),
        (lambda m, x: m.odd(m.fc(x)), r"test_torch.py:\d+, in odd \(Softplus\): cannot convert softplus"),
        (lambda m, x: m.fc(m.fc(x)), "cannot share"),
        (lambda m, x: m.fc(x - x.mean(0)), "cannot convert mean: it mixes the examples"),
        (lambda m, x: m.fc(x) if x.max() > 0 else x, "branches on the input's values"),
        (lambda m, x: m.fc(x) * x.sum().item(), "cannot convert sum"),
        (lambda m, x: F.linear(x, m.fc.weight * 2), "its weight is computed"),
        (lambda m, x: m.fc(x) + m.fc.bias.exp(), "computed from parameters"),
        (lambda m, x: (y := m.fc(x)) * y.detach(), "only some uses of its result are detached"),
        (lambda m, x: m.fc(x) if torch.rand(1) < 2 else x, "draws random numbers"),
        (lambda m, x: m.fc(x) / len(x), "differ from the module's"),
        (lambda m, x: m.fc(x.log_softmax(1)), "log_softmax, except at the end"),
        (lambda m, x: m.lstm(x[:, None])[1][1][0], "c_n"),
        (lambda m, x: m.fc(x) * (2 if m.training else 1), "differ from the module's"),
        (lambda m, x: {"logits": m.fc(x)}, "not a dict"),
    ],
)
def test_what_cannot_be_converted_is_named(forward, message):
    module = Net(forward, fc=nn.Linear(4, 4), odd=nn.Softplus(), lstm=nn.LSTM(4, 4, batch_first=True))
    with pytest.raises(cleat.Error, match=message):
        cleat.torch.fit(module, torch.randn(12, 4), labels(), progress=False)


def test_ctrl_c_leaves_the_weights_so_far(ctrl_c_after_an_epoch):
    module = nn.Linear(4, 3)
    before = copy.deepcopy(module)
    with pytest.raises(KeyboardInterrupt):
        cleat.torch.fit(module, torch.randn(12, 4), labels(), epochs=5000, out="run", progress=False)
    assert distance(module, before) > 0
