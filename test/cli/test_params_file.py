from argparse import Namespace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depth_sr_ros.cli.bag_options import chosen_settings
from depth_sr_ros.errors import InputError
from depth_sr_ros.pipelines.settings import ConfidenceSettings, DepthSettings

PLAIN = "depth_sr_node:\n  ros__parameters:\n    scale: 2\n    depth_unit: 0.0002\n"
TWO_CAMERAS = """
/**:
  ros__parameters: {scale: 1, use_sim_time: true}
front:
  depth_sr_node:
    ros__parameters: {scale: 2}
/rear/depth_sr_node:
  ros__parameters: {scale: 4}
"""


@pytest.fixture(scope="module")
def settings_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("params") / "params.yaml"

    def read(content, namespace=None, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return chosen_settings(Namespace(params_file=path, namespace=namespace, **options))

    return read


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("0.0002", "2e-4").replace(" 2\n", ' "2"  # é\n'),
        PLAIN.replace("depth_sr_node", "/**"),
        PLAIN.replace("depth_sr_node", "/**/depth_sr_node"),
        PLAIN.replace("depth_sr_node", "/robot/depth_sr_node"),
        PLAIN.replace("    depth_unit", "depth_sr_node:\n  ros__parameters:\n    depth_unit"),
        f"---\n{PLAIN}planner:\n  ros__parameters:\n    scale: 0.3\n    sizes: [1, 2]\n",
        f"{PLAIN}stereo_confidence_node:\n  ros__parameters:\n    # threshold: 0.5\n",
    ],
)
def test_every_spelling_gives_the_same_settings(settings_of, content):
    assert settings_of(content) == (DepthSettings(scale=2, depth_unit=0.0002), ConfidenceSettings())


def test_the_shipped_file_holds_the_defaults(settings_of):
    shipped = Path(__file__).parents[2] / "config/params.yaml"
    assert settings_of(shipped.read_bytes()) == (DepthSettings(), ConfidenceSettings())


def test_namespaces_and_options_choose(settings_of):
    assert [settings_of(TWO_CAMERAS, name)[0].scale for name in ("front", "rear", "side")] == [2, 4, 1]
    assert settings_of(PLAIN, setting_scale="4")[0] == DepthSettings(scale=4, depth_unit=0.0002)
    assert settings_of("stereo_matcher_node: {ros__parameters: {disparities: 64}}")[1].disparities == 64


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TWO_CAMERAS, "/front and /rear; choose one with --namespace"),
        (PLAIN.replace("scale", "scael"), "line 3: there is no setting 'scael'; did you mean scale"),
        (PLAIN.replace("0.0002", "0,0002"), "line 4: depth_unit must be"),
        (PLAIN.replace("    scale", "\tscale"), "line 3"),
        (PLAIN.replace("ros__", "ros_"), "ros__parameters"),
        (PLAIN.replace("depth_sr_node", "sharpener"), "no section"),
        ("scale: 2", "line 1.*ros__parameters"),
        (PLAIN.replace("scale: ", "scale:\xa0"), "no-break spaces"),
        ("", "empty"),
        ("a: &x {b: *x}", "aliases"),
        (f"# é\n{PLAIN}".encode("latin-1"), "UTF-8"),
    ],
)
def test_a_mistake_is_named(settings_of, content, cause):
    with pytest.raises(InputError, match=cause):
        settings_of(content)


@given(st.integers(0, len(PLAIN)), st.text(":-[]{}&*!?|>'\" \n\t#a1", max_size=4))
def test_any_typing_slip_gives_settings_or_a_message(settings_of, at, typed):
    try:
        assert isinstance(settings_of(PLAIN[:at] + typed + PLAIN[at:])[0], DepthSettings)
    except InputError as error:
        assert "\n" not in str(error)
