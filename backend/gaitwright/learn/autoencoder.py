"""The agile paper's transformer autoencoder (section IV-C): a stretch of reference as one code."""

import torch
from torch import Tensor, nn

from gaitwright.learn.recipe import AutoencoderSettings
from gaitwright.task.looks import agile_frame
from gaitwright.task.networks import Normaliser
from gaitwright.task.references import References

_HEADS = 4
_CHUNK = 256


class Autoencoder(nn.Module):
    def __init__(self, features: int, settings: AutoencoderSettings) -> None:
        super().__init__()
        width, length = settings.width, 2 * settings.reach + 1
        shape = (width, _HEADS, 2 * width, 0.0)
        self.embed, self.unembed = nn.Linear(features, width), nn.Linear(width, features)
        self.cls = nn.Parameter(torch.zeros(1, 1, width))
        self.places = nn.Parameter(0.3 * torch.randn(1, length, width))
        self.encoder = nn.TransformerEncoder(
            nn.TransformerEncoderLayer(*shape, batch_first=True, norm_first=True),
            settings.layers,
            nn.LayerNorm(width),
            enable_nested_tensor=False,
        )
        self.decoder = nn.TransformerDecoder(
            nn.TransformerDecoderLayer(*shape, batch_first=True, norm_first=True), settings.layers
        )

    def encode(self, windows: Tensor) -> Tensor:
        """(N, width) from (N, length, features): what the CLS token in front has gathered."""
        tokens = [self.cls.expand(len(windows), -1, -1), self.embed(windows) + self.places]
        return self.encoder(torch.cat(tokens, dim=1))[:, 0]

    def decode(self, codes: Tensor) -> Tensor:
        return self.unembed(self.decoder(self.places.expand(len(codes), -1, -1), codes[:, None]))

    def loss(self, windows: Tensor) -> Tensor:
        return (self.decode(self.encode(windows)) - windows).square().mean()

    def fit(self, windows: Tensor, settings: AutoencoderSettings) -> None:
        optimiser = torch.optim.Adam(self.parameters(), settings.rate, fused=True)
        for _ in range(settings.updates):
            optimiser.zero_grad()
            self.loss(windows[torch.randint(len(windows), (settings.batch,))]).backward()
            optimiser.step()
        self.requires_grad_(False)


def reference_windows(references: References, reach: int) -> Tensor:
    """(F, 2 x reach + 1, features) around each frame, normalised."""
    frames = agile_frame(references.frames)
    normaliser = Normaliser(frames.shape[1])
    normaliser.update(frames)
    return normaliser(frames)[references.windows(reach)]


def reference_codes(references: References, settings: AutoencoderSettings) -> Tensor:
    """(F, width). The encoder is frozen, so each frame's code is computed once."""
    windows = reference_windows(references, settings.reach)
    autoencoder = Autoencoder(windows.shape[-1], settings)
    autoencoder.fit(windows, settings)
    return torch.cat([autoencoder.encode(chunk) for chunk in windows.split(_CHUNK)])
