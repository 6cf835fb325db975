"""From two tensors to a judgement and the mechanisms that could explain their difference."""
