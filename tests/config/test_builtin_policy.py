from support.workspace import REPOSITORY

from gatekeeper.config.policy_file import builtin_tiers, policy_from_values, read_policy
from gatekeeper.config.settings import open_settings
from gatekeeper.inputs.tree import Folder


def test_a_copy_of_the_built_in_policy_means_the_same():
    """The built-in tiers are read once and shared, so no policy may change them."""
    policy_from_values({"tiers": {"standard": {"margin": 0.02, "judge": {"min_anchors": 70}}}})
    copy = Folder(REPOSITORY).find("policies/builtin.yaml")
    assert open_settings(copy, "policy").data == {"tiers": builtin_tiers()}
    assert read_policy(copy) == read_policy(None)
