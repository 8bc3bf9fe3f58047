"""What speed is measured against. The networks have random weights, on which speed does not depend."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np
import torch
from torch import nn

from depth_sr_ros.evaluation.benchmark.timing import Job


def msnet(height: int, width: int, device: torch.device) -> Job:
    """One frame through x4 MS-Net (Hui, Loy and Tang 2016), without its bicubic steps."""
    layers = [nn.Conv2d(1, 64, 5, padding=2), nn.PReLU(64)]
    layers += [
        nn.ConvTranspose2d(64, 32, 5, 2, 2),
        nn.PReLU(32),
        nn.ConvTranspose2d(32, 32, 5, 2, 1),
        nn.PReLU(32),
    ]
    return _one_frame(nn.Sequential(*layers, nn.Conv2d(32, 1, 5, padding=2)), height, width, device)


def ccnn(height: int, width: int, device: torch.device) -> Job:
    """One frame through CCNN (Poggi and Mattoccia 2016)."""
    shapes = [(1, 64, 3), *[(64, 64, 3)] * 3, (64, 100, 1), (100, 100, 1)]
    layers = [layer for shape in shapes for layer in (nn.Conv2d(*shape), nn.ReLU(inplace=True))]
    return _one_frame(nn.Sequential(*layers, nn.Conv2d(100, 1, 1)), height, width, device)


def sgbm(left: np.ndarray, right: np.ndarray, levels: int) -> Job:
    """OpenCV's SGBM along four paths, as many as our "sgm" has."""
    matcher = cv2.StereoSGBM_create(0, levels, 5, P1=200, P2=800, mode=cv2.STEREO_SGBM_MODE_HH4)
    return partial(matcher.compute, left, right)


def _one_frame(network: nn.Module, height: int, width: int, device: torch.device) -> Job:
    network = network.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    image = torch.rand(1, 1, height, width)
    return torch.inference_mode()(lambda: network(image.to(device)).cpu())
