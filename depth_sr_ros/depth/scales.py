"""Which scales exist, which one `auto` picks, and how large a frame may be."""

SCALES = (4, 2, 1)
SHIPPED_SCALES = {"sensor": SCALES, "clean": (4, 2), "paper": (4, 2)}
AUTO_OUTPUT_PIXELS = 2_100_000
MAX_INPUT_PIXELS = 4096 * 4096
MAX_OUTPUT_PIXELS = 8192 * 8192
MAX_SIDE = 16384


def auto_scale(height: int, width: int, offered: tuple[int, ...] = SCALES) -> int:
    """The largest offered scale that keeps the output within 2.1 megapixels, else the smallest."""
    fitting = [scale for scale in offered if height * width * scale**2 <= AUTO_OUTPUT_PIXELS]
    return max(fitting, default=min(offered))
