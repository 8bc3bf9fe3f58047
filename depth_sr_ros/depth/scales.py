"""Which scales exist, which one `auto` picks, and how large a frame may be."""

SCALES = (4, 2, 1)
SHIPPED_SCALES = {"sensor": SCALES, "clean": (4, 2), "paper": (4, 2)}
AUTO_OUTPUT_PIXELS = 1_000_000
SMALL_FRAME_PIXELS = 100_000  # up to here a camera resolves its pixels, and x2 reads each of them
MAX_INPUT_PIXELS = 4096 * 4096
MAX_OUTPUT_PIXELS = 8192 * 8192
MAX_SIDE = 16384


def auto_scale(height: int, width: int, offered: tuple[int, ...] = SCALES) -> int:
    """The largest offered scale that keeps the output within a million pixels, else the smallest."""
    fitting = [scale for scale in offered if height * width * scale**2 <= AUTO_OUTPUT_PIXELS]
    return max(fitting, default=min(offered))
