"""The measures' names, importable without torch or numba."""

HAND_CRAFTED = (
    "msm", "cur", "lc", "pkr", "pkrn", "mmn", "wmn", "wmnn", "mlm",
    "aml", "nem", "noi", "per", "lrc", "lrd", "uc", "dsm", "samm",
)  # fmt: skip
FORESTS = ("ensemble", "gcp", "lev", "o1")
LEARNED = (*FORESTS, "ccnn")
EXTERNAL = "external"  # a map from another source, such as a camera's own


def default_steps(name: str) -> int:
    """How long the measure `name` trains unless told otherwise. A forest's step is a sample of pixels."""
    return 200 if name in FORESTS else 4000
