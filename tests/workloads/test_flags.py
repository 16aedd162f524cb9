"""What the trainer makes of its flags."""

import pytest

from accuracy.workloads.flags import Mode


@pytest.mark.parametrize(("ending", "is_on"), [("", True), ("=true", True), ("=false", False)])
def test_a_switch_of_fleet_means_the_same_however_it_is_written(ending, is_on):
    options = (f"pp_configs.use_dualpipev{ending}", f"sharding_configs.tensor_fusion{ending}")
    mode = Mode(parallel_api="fleet", dp_degree=1, pp_degree=2, fleet_options=options)
    assert (mode.is_dual_pipe, mode.fuses_parameters) == (is_on, is_on)
